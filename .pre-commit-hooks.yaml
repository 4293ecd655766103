- id: mmagen-check
  name: mmagen check
  description: Audits the GPU matrix instructions in source files.
  entry: mmagen check
  language: python
  files: (?i)\.(c|cc|cpp|cu|cuh|cxx|h|hh|hip|hpp|hxx|inc|inl|ipp|ll|ptx|py|s|tpp)$
  types: [text]
  require_serial: true

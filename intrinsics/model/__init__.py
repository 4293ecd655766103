"""The immutable records that the definitions become, from an instruction set to a form."""

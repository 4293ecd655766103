"""The format of the definition files: which keys each document has, and what they hold."""

"""One module for each command: `add_arguments` gives its flags, and `run` its exit status."""

"""The program: command line, writing files and running outside tools."""

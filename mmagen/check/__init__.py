"""The work of `mmagen check`: reading a tree for several targets, and reporting on it."""

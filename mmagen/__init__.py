"""The program: its commands, its emitters, and the checks that run outside tools.

The Python API is the package `intrinsics`.
"""

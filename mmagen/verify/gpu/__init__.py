"""Runs every form on a GPU, and compares the result with a product on the CPU."""

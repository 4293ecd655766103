"""Emitters for SPIR-V."""

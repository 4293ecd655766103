"""Holds the catalog against real tools, for `mmagen verify` and for the tests."""

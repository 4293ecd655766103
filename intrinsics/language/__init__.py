"""The rule language: small, total, and checked before it runs."""

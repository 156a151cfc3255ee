"""Stubs generated from protos/thence/v1 by scripts/generate.py."""

"""Fuzzers for what reads files."""

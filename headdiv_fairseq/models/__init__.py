"""Architectures, in the folder where fairseq looks for them. Not a public API."""

"""Delimited text files: small ones whole, and large ones in blocks."""

"""Logs too long for memory, read once as batches of rows."""

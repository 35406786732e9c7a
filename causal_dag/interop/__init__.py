"""Hand-over to and from other libraries and tools."""

"""The interactive page on which a reader tries controls."""

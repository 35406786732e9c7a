"""What a graph alone answers, in words and drawings."""

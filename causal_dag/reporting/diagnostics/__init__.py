"""The words and pictures of a diagnosis."""

"""The words and pictures of a click model's scores."""

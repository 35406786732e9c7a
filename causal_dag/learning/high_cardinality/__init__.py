"""The two working models where a category has too many labels for indicator columns, as a publisher has."""

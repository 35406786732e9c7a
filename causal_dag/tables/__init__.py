"""Files and data frames, turned into typed arrays."""

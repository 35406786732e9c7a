"""Studies on disk, which can be opened and resumed."""

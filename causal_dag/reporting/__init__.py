"""The sentences, tables, plots and pages of every result, by subject."""

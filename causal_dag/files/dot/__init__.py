"""DOT, and dagitty's dialect of it."""

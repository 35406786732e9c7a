"""Learn a draft graph from a table, with pgmpy's searches."""

"""A model of the graph, fitted to the user's table, and the study that is run on it."""

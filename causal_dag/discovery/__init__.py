"""Learn a draft graph from a table, by greedy equivalence search or the PC algorithm."""

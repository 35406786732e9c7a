"""From a fitted model to a decision: a budget's split, a scenario's gain, and the next experiment."""

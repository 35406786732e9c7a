"""Whom to target: each customer's predicted effect, and what a ranking by it is worth."""

"""Declare a causal graph; get the right controls, an unbiased effect and a convergence study."""

"""A Bayesian fit of a graph's equations, and g-computation over its draws.

- `structure`: which equations the graph calls for, and with which controls.
- `equation`: one of them on a table, as a sum of parts: `response` curves, a `baseline` and `noise`.
- `sampler`: draws from its posterior. `returns_prior`, `marginal`, `unit_effects` and `proposals` serve it.
- `model`: the fitted equations together, and the outcome under any intervention.

Arrays over the table have the shape (units, periods), after any leading axes for chains or draws.
"""

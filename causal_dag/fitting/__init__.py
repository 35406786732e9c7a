"""A Bayesian fit of a graph's equations, and g-computation over its draws.

- `structure`: which equations the graph calls for, and with which controls. `feedback` handles its loops.
- `form`: one equation as a sum of parts: `response` curves, a `baseline` of `time_parts` and controls, and
  `noise` that follows an `autoregression`, on an `outcome_scale`.
- `equation`: that on a table, with its `columns` and priors: `shape_prior`, `returns_prior`, `horseshoe` and
  `unit_effects`.
- `sampler`: draws from its posterior. `chains`, `ensemble`, `marginal`, `proposals` and `convergence` serve
  it.
- `posterior`: fits the equations together with `measurements` from outside the table, such as `experiments`.
  They reach the sampler as `evidence`, in `extra_rows`. `calibration` gives a confounded channel its curve.
- `model`: the fitted equations together, and the outcome under any intervention.

Arrays over the table have the shape (units, periods), after any leading axes for chains or draws.
"""

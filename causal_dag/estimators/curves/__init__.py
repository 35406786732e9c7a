"""The default method on a graph with curves, which answers from the Bayesian fit of `causal_dag.fitting`.

- `terms`: which curves a plan uses. `joint`: which questions are put to the one model of all channels.
- `equations`, `table` and `amounts`: a plan and a dataset, as that fit takes them.
- `window_effect` and `returns`: each figure, draw by draw.
- `method`: the estimator. `summary` and `parameters` add what it says about real data, as a `response`.
"""

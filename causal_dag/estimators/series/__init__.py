"""`auto` for amounts, series and panels: one linear mixed model, on the parts of `fitting`.

`mixed_fit` takes these steps, and each has its module:

1. `per_head` divides a panel's columns by the units' sizes.
2. `corrections` finds calendar peaks and breaks, and later jumps in the controls.
3. `scale` chooses between the level and the logarithm, and weights the rows by their noise.
4. `basis_expansion` selects curves in the controls.
5. `equation` fits those freely, beside a `varying_effect` with its `modifiers`, `lag_shapes` and
   `interactions`, and the `unit_parts`, which are shrunk.
6. `average_effect` averages the slopes over the rows, or over rare `flights`, and `intervals` gives the
   errors.
7. `short_panel` replaces the fit where unit effects would bias it.
8. `missing_curves` looks for carry-over and saturation that the graph leaves out.
"""

# Lesson:
# Whole stores are given a new layout at random, so no control is needed. But a store's shoppers are alike.
# Intervals that count shoppers as independent are far too narrow: the stores are the sample.
name: A cluster trial
treatment: new_layout
outcome: basket
unit: store
latent: [catchment]
edges:
  - new_layout, catchment -> basket

# Lesson:
# A panel measures ad exposure with error, which flattens the slope towards zero however large the sample.
# A second measure with errors of its own is an instrument for the first, and undoes that.
name: Measurement error
treatment: exposure
outcome: spend
latent: [exposure]
edges:
  - exposure -> metered, recalled, spend

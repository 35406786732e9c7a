# Lesson:
# One row for each student, in kilograms. The hall's total effect on the gain is 0.
# At equal starting weight it is 5, which is right too, for another question.
graph: ../graphs/lord.yaml
equations:
  hall: bernoulli(0.5)
  start_weight: 65 + 10 * hall + normal(0, 6)
  end_weight: 32.5 + 0.5 * start_weight + 5 * hall + normal(0, 5)
  gain: end_weight - start_weight
study:
  sizes: [100, 400, 1600]
  replications: 500
  seed: 1
  estimators:
    change_score: {method: regression, adjust: []}
    ancova: {method: regression, adjust: [start_weight]}
    ancova_as_direct: {method: regression, adjust: [start_weight], truth: 5}

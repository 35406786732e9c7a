# Lesson:
# One row for each customer. An offer adds $5, and among those who answer it seems to add $10.
# With --set by_age=0 the plain comparison is right, for all that so many are missing.
graph: ../graphs/missing_data.yaml
parameters: {by_age: 0.15}
equations:
  age: normal(45, 12)
  offer: assign(0.5)
  spend: 20 + age + 5 * offer + normal(0, 8)
  skipped: bernoulli(logistic(2.5 * offer - by_age * (age - 45) - 1.5))
study:
  sizes: [200, 1000]
  replications: 500
  seed: 1
  estimators:
    complete_cases: {method: regression, adjust: []}
    with_age: {method: regression, adjust: [age]}

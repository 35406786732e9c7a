# Lesson:
# One row for each customer. A call adds 10 points to the chance of renewal, and seems to take 20 away.
graph: ../graphs/simpson.yaml
equations:
  new_customer: bernoulli(0.5)
  called: bernoulli(table(new_customer, [0.2, 0.8]))
  renewed: bernoulli(table(new_customer, called, [[0.8, 0.9], [0.3, 0.4]]))
study:
  sizes: [200, 1000, 5000]
  replications: 500
  seed: 1
  estimators:
    pooled: {method: regression, adjust: []}
    within_tenure: {method: regression, adjust: [new_customer]}

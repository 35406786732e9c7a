# People drop out according to a mediator, so no set of controls mends the complete cases. Censoring weights do.
treatment: t
outcome: y
nodes: {y: {missing_if: lost}}
equations:
  z: normal()
  t: bernoulli(logistic(0.5 * z))
  m: t + normal()
  y: t + z + t * z + 2 * m + normal()
  lost: bernoulli(logistic(0.8 * m - 1.2))
study:
  sizes: [1000]
  replications: 200
  seed: 1
  estimators:
    complete cases: {adjust: [z]}
    weighted: {censoring_weights: true}

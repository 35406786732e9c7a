# Lesson:
# A dollar of display brings $1.50, and the naive regression says about $6.
# The study repeats with an index that is nearly exact, fair and poor.
graph: ../graphs/noisy_proxy.yaml
parameters: {roas: 1.5, index_error: 7}
equations:
  demand: normal(100, 10)
  trends_index: demand + normal(0, index_error)
  display: 200 * demand + normal(0, 2000)
  sales: 190000 + 1800 * demand + roas * display + normal(0, 8000)
study:
  sizes: [52, 156, 520]
  replications: 500
  seed: 1
  sweep: {index_error: [1, 7, 20]}
  estimators:
    naive: {method: regression, adjust: []}
    with_index: {method: regression, adjust: [trends_index]}

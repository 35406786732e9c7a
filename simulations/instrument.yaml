# Lesson:
# A dollar of shopping ads brings $2, and the naive regression says about $5.
graph: ../graphs/instrument.yaml
parameters: {roas: 2.0}
equations:
  demand: normal(100, 10)             # an index
  bid_multiplier: uniform(0.7, 1.3)   # drawn afresh each week
  shopping_ads: 300 * demand + 20000 * (bid_multiplier - 1) + normal(0, 1500)
  sales: 150000 + 2300 * demand + roas * shopping_ads + normal(0, 8000)
study:
  sizes: [52, 156, 520]
  replications: 500
  seed: 1
  estimators:
    naive: {method: regression, adjust: []}
    instrumented: {method: iv}

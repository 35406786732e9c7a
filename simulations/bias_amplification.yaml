# Lesson:
# A dollar of paid social brings $2. The naive regression says about $3, and with the price about $6.
graph: ../graphs/bias_amplification.yaml
parameters: {roas: 2.0}
equations:
  demand: normal(100, 10)             # an index
  ad_price: normal(10, 1.5)           # dollars a thousand impressions
  social: 45000 + 150 * demand - 2000 * ad_price + normal(0, 1000)
  sales: 300000 + 850 * demand + roas * social + normal(0, 5000)
study:
  sizes: [52, 156, 520]
  replications: 500
  seed: 1
  estimators:
    naive: {method: regression, adjust: []}
    with_price: {method: regression, adjust: [ad_price]}
    instrumented: {method: iv}

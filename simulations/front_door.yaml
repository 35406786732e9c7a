# Lesson:
# A dollar gets 0.8 catalogues delivered, each worth $2.50: a return of $2.
# The naive regression says about $5.
graph: ../graphs/front_door.yaml
parameters: {catalogue_value: 2.5}
equations:
  demand: normal(100, 10)             # an index
  catalogue_spend: 400 * demand + normal(0, 3000)
  catalogues_delivered: 0.8 * catalogue_spend + normal(0, 2500)
  sales: 130000 + 1900 * demand + catalogue_value * catalogues_delivered + normal(0, 6000)
study:
  sizes: [52, 156, 520]
  replications: 500
  seed: 1
  estimators:
    naive: {method: regression, adjust: []}
    front_door: {method: frontdoor}

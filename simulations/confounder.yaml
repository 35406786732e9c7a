# Lesson:
# A retailer's weeks: about $20,000 of display and $400,000 of sales.
# A dollar of display brings $1.50, but the naive regression says about $6.
graph: ../graphs/confounder.yaml
parameters: {roas: 1.5}
equations:
  demand_forecast: normal(100, 10)    # an index
  display: 200 * demand_forecast + normal(0, 2000)
  sales: 190000 + 1800 * demand_forecast + roas * display + normal(0, 8000)
study:
  sizes: [52, 156, 520]
  replications: 500
  seed: 1
  estimators:
    naive: {method: regression, adjust: []}
    adjusted: {method: regression, adjust: [demand_forecast]}

# Frozen: every later release must read this file as it is. For a new key, add a folder.
graph: truth.yaml
name: Every key
treatment: spend
outcome: sales
time: week
unit: geo
units: 3
burn_in: 5
parameters: {roas: 2, carry: 0.5}
equations:
  demand: per_unit(normal(0, 1)) + normal(10, 1)
  spend: 0.5 * demand + uniform(0, 1)
  sales: 3 * demand + roas * (spend + carry * spend[t-1])
study:
  sizes: [20, 40]
  replications: 7
  seed: 3
  sweep: {roas: [0, 2]}
  assume: truth.yaml
  estimators:
    naive: {method: regression, adjust: []}
    plain: regression

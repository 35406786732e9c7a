# Paid search follows hidden demand, so it looks strong. In truth it is saturated, and social has room to grow.
channels: [tv, social, search]
outcome: sales
time: week
latent: [demand]
nodes:
  season: {calendar: yearly}
equations:
  demand: ar1(0.4)
  tv: max(0, 4000 + 1500 * season + 4000 * ar1(0.5))
  social: max(0, 2500 + 500 * season + 1500 * ar1(0.3))
  search: max(0, 6000 + 0.1 * tv + 700 * demand + 400 * ar1(0.3))
  sales: >-
    60000 + 6000 * season + 900 * demand
    + 24000 * hill(adstock(tv, 0.6, 8), 12000, 1)
    + 20000 * hill(adstock(social, 0.3, 8), 8000, 1)
    + 4000 * hill(adstock(search, 0.2, 8), 3000, 1) + 600 * ar1(0.4)

# Hidden demand drives both paid search and sales, so the table overstates search. TV also prompts searches.
channels: [tv, social, search]
outcome: sales
time: week
latent: [demand]
nodes:
  season: {calendar: yearly}
equations:
  demand: ar1(0.6)
  tv: max(0, 4000 + 1500 * season + 4000 * ar1(0.5))
  social: max(0, 2000 + 500 * season + 1500 * ar1(0.3))
  search: max(0, 3000 + 0.1 * tv + 700 * demand + 400 * ar1(0.3))
  sales: >-
    60000 + 6000 * season + 2000 * demand
    + 20000 * hill(adstock(tv, 0.6, 8), 12000, 1)
    + 6000 * hill(adstock(social, 0.3, 8), 3000, 2)
    + 14000 * hill(adstock(search, 0.2, 8), 4500, 1) + 1000 * ar1(0.4)

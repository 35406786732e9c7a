# TV sells directly, and also prompts brand queries, which sell too. Spend follows the season and promotions.
channels: [tv, social, search]
outcome: sales
time: week
nodes:
  season: {calendar: yearly}
equations:
  promotion: bernoulli(0.15)
  tv: max(0, 4000 + 1500 * season + 3000 * promotion + 5000 * ar1(0.5))
  social: max(0, 2000 + 500 * season + 1500 * ar1(0.3))
  search: max(0, 3000 + 1000 * promotion + 1500 * ar1(0.3))
  brand_queries: 20000 + 1500 * season + 8000 * hill(adstock(tv, 0.4, 8), 9000, 1) + 600 * ar1(0.3)
  sales: >-
    60000 + 6000 * season + 9000 * promotion + 1.5 * brand_queries
    + 14000 * hill(adstock(tv, 0.6, 8), 12000, 1)
    + 6000 * hill(adstock(social, 0.3, 8), 3000, 2)
    + 22000 * hill(search, 4000, 1) + 1200 * ar1(0.4)

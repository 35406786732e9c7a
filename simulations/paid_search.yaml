# Lesson:
# A retailer's weeks: about $30,000 of paid search and $500,000 of sales.
# Each extra dollar of paid search brings `roas` dollars, but busy weeks raise spend and sales alike.
graph: ../graphs/paid_search.yaml
parameters: {roas: 2.0}
equations:
  economic_factors: normal(100, 4)                                  # an index
  consumer_demand: 0.8 * economic_factors + normal(20, 6)           # an index
  search_queries: 4000 * consumer_demand + normal(0, 15000)         # searches
  auction: 1.1 + search_queries / 1e6 + normal(0, 0.08)             # dollars a click
  organic_search: 0.1 * search_queries + normal(0, 2000)            # visits
  paid_search: 0.05 * search_queries + 20000 * (auction - 1) + normal(0, 3000)
  sales: 140000 + 1800 * consumer_demand + 3 * organic_search + roas * paid_search + normal(0, 12000)
study:
  sizes: [52, 104, 156, 260, 520]
  replications: 1000
  seed: 1
  estimators:
    naive: {method: regression, adjust: []}
    adjusted: {method: regression, adjust: [search_queries]}

# Lesson:
# A dollar of paid search brings $2. The naive regression says about $8, and with queries alone $5.60.
graph: ../graphs/multi_channel_search.yaml
parameters: {roas: 2.0, social_roas: 2.5}
equations:
  consumer_demand: normal(100, 7)     # an index
  budget: normal(80000, 10000)
  social: 0.5 * budget + normal(0, 2500)
  search_queries: 3500 * consumer_demand + 0.6 * social + normal(0, 12000)
  organic_search: 0.1 * search_queries + normal(0, 2000)
  paid_search: 0.04 * search_queries + 0.2 * budget + normal(0, 1500)
  sales: 60000 + 1500 * consumer_demand + social_roas * social + 3 * organic_search + roas * paid_search + normal(0, 10000)
study:
  sizes: [52, 156, 520]
  replications: 500
  seed: 1
  estimators:
    naive: {method: regression, adjust: []}
    queries_only: {method: regression, adjust: [search_queries]}
    adjusted: {method: regression, adjust: [search_queries, social]}

# Lesson:
# A dollar of TV brings $0.80 directly and $1 more through the searches that it prompts.
# One regression on every channel and on queries gives TV almost none of that $1.80.
graph: ../graphs/tv_search_funnel.yaml
parameters: {tv_direct: 0.8, search_roas: 1.5}
equations:
  demand: normal(100, 8)              # an index
  tv: gamma(9, 7000)
  brand_queries: 1500 * demand + 0.8 * tv + normal(0, 6000)
  brand_search: 0.1 * brand_queries + normal(0, 2000)
  organic_visits: 0.55 * brand_queries + normal(0, 4000)
  sales: 200000 + 1600 * demand + tv_direct * tv + search_roas * brand_search + 2 * organic_visits + normal(0, 12000)
study:
  sizes: [52, 156, 520]
  replications: 500
  seed: 1
  estimators:
    tv_alone: {method: regression, adjust: []}
    one_regression: {method: regression, adjust: [brand_queries, brand_search]}

# Lesson:
# Hidden demand drives search queries, and through them both paid search and sales.
# Regressing sales on paid search credits the ads with that demand; controlling for queries does not.
name: Paid search
treatment: paid_search
outcome: sales
latent: [economic_factors, consumer_demand, auction]
edges:
  - economic_factors -> consumer_demand -> search_queries
  - search_queries -> auction, organic_search, paid_search
  - auction -> paid_search
  - consumer_demand, organic_search, paid_search -> sales

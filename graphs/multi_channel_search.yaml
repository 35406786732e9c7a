# Lesson:
# One budget funds paid search and social, and social also prompts searches and sells by itself.
# Queries alone no longer suffice as a control: social spend is needed too.
name: Paid search among other channels
treatment: paid_search
outcome: sales
latent: [consumer_demand, budget]
edges:
  - consumer_demand -> search_queries, sales
  - budget -> paid_search, social
  - social -> search_queries, sales
  - search_queries -> paid_search, organic_search
  - paid_search, organic_search -> sales

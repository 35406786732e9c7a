# Lesson:
# TV makes people search for the brand, so queries are a confounder for brand search but a mediator for TV.
# One regression cannot give both returns: fit each channel with its own controls.
name: TV and brand search
treatment: tv
outcome: sales
latent: [demand]
edges:
  - demand -> brand_queries, sales
  - tv -> brand_queries -> brand_search, organic_visits
  - tv, brand_search, organic_visits -> sales

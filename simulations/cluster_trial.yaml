# Lesson:
# One row for each shopper, in stores of 20 to 40. The layout adds $3 to a basket.
# Both estimates are the same, and only the clustered interval holds the truth 95% of the time.
graph: ../graphs/cluster_trial.yaml
parameters: {store_sd: 5.0}
clusters: {store: [20, 30, 40]}
equations:
  catchment: per(store, normal(0, store_sd))
  new_layout: assign(0.5, cluster=store)
  basket: 40 + 3 * new_layout + catchment + normal(0, 12)
study:
  sizes: [540, 1080, 2160]
  replications: 500
  seed: 1
  estimators:
    by_shopper: {method: regression, adjust: [], unit: none}
    by_store: {method: regression, adjust: []}

# Lesson:
# One row for each member. Ads are served at random, and each adds $2 to a year's spend.
# Among members alone they seem to lose money.
graph: ../graphs/selection.yaml
parameters: {ad_value: 2.0}
equations:
  ads_seen: poisson(12)
  past_spend: gamma(9, 40)            # dollars last year
  member: bernoulli(logistic(0.5 * (ads_seen - 12) + 0.015 * (past_spend - 360) - 0.5))
  spend: 100 + 0.7 * past_spend + ad_value * ads_seen + normal(0, 40)
study:
  sizes: [200, 1000, 5000]
  replications: 500
  seed: 1
  estimators:
    naive: {method: regression, adjust: []}
    adjusted: {method: regression, adjust: [past_spend]}

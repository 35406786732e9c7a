# Lesson:
# Video impressions: about a third are placed beside related content, and four in ten are watched to the end.
# That placement adds 7.5 points to completion, but the plain comparison says about 21.
graph: ../graphs/contextual_targeting.yaml
parameters: {lift: 0.35}
equations:
  age: uniform(18, 70)
  mobile: bernoulli(0.6)
  viewing_hours: gamma(4, 0.5) + 0.01 * age - 0.3 * mobile + 0.3
  brand_size: normal(0, 1)    # the logarithm of the budget, in standard units
  vertical: categorical(retail=0.5, travel=0.3, finance=0.2)
  premium_site: bernoulli(logistic(0.6 * brand_size - 0.4))
  contextual: >
    bernoulli(logistic(-2.1 + 0.01 * age - 0.4 * mobile + 0.3 * viewing_hours + 0.4 * brand_size
    + 0.5 * (vertical == "travel") + 0.6 * premium_site))
  completed: >
    bernoulli(logistic(-2.3 + 0.015 * age - 0.5 * mobile + 0.45 * viewing_hours + 0.4 * brand_size
    + 0.4 * (vertical == "travel") - 0.3 * (vertical == "finance") + 0.7 * premium_site
    + lift * contextual * (0.7 + 0.8 * premium_site)))
  skipped: >
    (1 - completed) * bernoulli(logistic(1.2 - 0.015 * age + 0.4 * mobile - 0.15 * viewing_hours
    - 0.1 * brand_size + 0.3 * (vertical == "finance") - 0.3 * premium_site - lift * contextual))
study:
  sizes: [500, 2000]
  replications: 200
  seed: 1
  estimators:
    naive: {method: regression, adjust: []}
    auto: {}
    matched: {method: mahalanobis_matching}

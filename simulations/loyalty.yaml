# Lesson:
# Customers who spend about $300 a quarter, of whom a quarter join on launch day.
# Membership adds $40, $30, $22 and $17 in the next four quarters, but members outspend the rest by about $40 more.
graph: ../graphs/loyalty.yaml
parameters: {lift: 40, fade: 0.75}
equations:
  fondness: normal(0, 1)
  distance_km: gamma(3, 2)
  visits_before: poisson(exp(2 + 0.3 * fondness - 0.04 * distance_km))
  spend_before: 200 + 40 * fondness + 15 * visits_before + normal(0, 30)
  member: bernoulli(logistic(-3.5 + 0.006 * spend_before + 0.1 * visits_before - 0.04 * distance_km))
  spend_q1: 320 + 65 * fondness - 3 * distance_km + lift * member + normal(0, 40)
  spend_q2: 320 + 65 * fondness - 3 * distance_km + lift * fade * member + normal(0, 40)
  spend_q3: 320 + 65 * fondness - 3 * distance_km + lift * fade**2 * member + normal(0, 40)
  spend_q4: 320 + 65 * fondness - 3 * distance_km + lift * fade**3 * member + normal(0, 40)
study:
  sizes: [500, 2000]
  replications: 200
  seed: 1
  estimators:
    naive: {method: regression, adjust: []}
    matched: {method: mahalanobis_matching, estimand: att}

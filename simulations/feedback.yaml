# Lesson:
# One row for each customer. Each offer adds $2, and the two together $1 more: $5 in all.
# Second offers go mostly to the inactive, who are the least loyal.
graph: ../graphs/feedback.yaml
equations:
  loyalty: uniform(0, 1)
  first_offer: bernoulli(0.5)
  inactive: loyalty < 0.7 - 0.4 * first_offer
  second_offer: bernoulli(0.25 + 0.5 * inactive)
  spend: 40 + 30 * loyalty + 2 * first_offer + 2 * second_offer + first_offer * second_offer + normal(0, 5)
study:
  sizes: [250, 1000, 4000]
  replications: 500
  seed: 1
  estimators:
    no_controls: {method: regression, adjust: []}
    with_activity: {method: regression, adjust: [inactive]}
    g_formula: {method: g_formula}
    weighted: {method: msm}

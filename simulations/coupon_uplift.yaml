# Lesson:
# A coupon wins back lapsed customers, and annoys loyal subscribers into buying less.
# Mailing everyone loses money at $1 a coupon and $12 a sale, but mailing the right third pays.
graph: ../graphs/coupon_uplift.yaml
parameters: {win_back: 0.25, annoyance: 0.15}
equations:
  months_idle: uniform(0, 12)
  subscriber: bernoulli(0.3)
  past_spend: lognormal(4, 0.6)
  region: categorical(north=0.4, south=0.35, west=0.25)
  coupon: bernoulli(0.5)
  opened: coupon * bernoulli(0.6)
  # A customer's true effect is the bracket that `coupon` multiplies.
  purchase: >-
    bernoulli(0.15 + 0.3 * subscriber + 0.25 * logistic((past_spend - 80) / 20) + 0.03 * (region == "west")
    + coupon * (win_back * logistic(2 * (months_idle - 8)) - annoyance * subscriber * (months_idle < 6)))
study:
  sizes: [500, 2000, 8000]
  replications: 200
  seed: 1
  estimators:
    ab_test: {method: regression, adjust: []}

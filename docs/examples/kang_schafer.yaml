# Kang and Schafer (2007), as a treatment with an effect of 10. Treatment and outcome are straight in z1 to z4.
# A model is wrong when it sees only x1 to x4, which are distortions of those.
treatment: t
outcome: y
equations:
  z1: normal()
  z2: normal()
  z3: normal()
  z4: normal()
  x1: exp(z1 / 2)
  x2: z2 / (1 + exp(z1)) + 10
  x3: (z1 * z3 / 25 + 0.6) ** 3
  x4: (z2 + z4 + 20) ** 2
  t: bernoulli(logistic(-z1 + 0.5 * z2 - 0.25 * z3 - 0.1 * z4))
  y: 210 + 10 * t + 27.4 * z1 + 13.7 * (z2 + z3 + z4) + normal()
study:
  sizes: [200, 1000]
  replications: 200
  seed: 1
  estimators:
    both right: {method: aipw, propensity_adjust: [z1, z2, z3, z4], outcome_adjust: [z1, z2, z3, z4]}
    propensity wrong: {method: aipw, propensity_adjust: [x1, x2, x3, x4], outcome_adjust: [z1, z2, z3, z4]}
    outcome wrong: {method: aipw, propensity_adjust: [z1, z2, z3, z4], outcome_adjust: [x1, x2, x3, x4]}
    both wrong: {method: aipw, propensity_adjust: [x1, x2, x3, x4], outcome_adjust: [x1, x2, x3, x4]}

# The model whose study fit_speed.py times. Its curves have the families that PyMC-Marketing is given.
channels: [tv, social, search, display]
outcome: sales
time: week
nodes:
  season: {calendar: yearly}
  tv: {adstock: {max_lag: 7}, saturation: logistic}
  social: {adstock: {max_lag: 7}, saturation: logistic}
  search: {adstock: {max_lag: 7}, saturation: logistic}
  display: {adstock: {max_lag: 7}, saturation: logistic}
equations:
  promotion: bernoulli(0.15)
  tv: max(0, 4000 + 1500 * season + 3000 * promotion + 5000 * ar1(0.5))
  social: max(0, 2000 + 500 * season + 1500 * ar1(0.3))
  search: max(0, 3000 + 1000 * promotion + 1500 * ar1(0.3))
  display: max(0, 1000 + 1200 * ar1(0.4))
  sales: >-
    90000 + 6000 * season + 9000 * promotion
    + 20000 * hill(adstock(tv, 0.6, 7), 12000, 1)
    + 8000 * hill(adstock(social, 0.3, 7), 3000, 1)
    + 22000 * hill(adstock(search, 0.1, 7), 4000, 1)
    + 4000 * hill(adstock(display, 0.4, 7), 2000, 1) + 1500 * ar1(0.4)
study:
  sizes: [156]
  estimators: [auto]

# Lesson:
# Bid requests from 100,000 publishers. An ad is shown for a third of them, and adds 0.3 points of conversion.
# Exposed readers convert over 1 point more often, and those who click more often still.
graph: ../graphs/ad_log.yaml
parameters: {publishers: 100000, lift: 0.2}
equations:
  publisher: (publishers * uniform() ** 2) // 1    # a few are large, and most are small
  device: categorical(desktop=0.4, mobile=0.6)
  exposed: bernoulli(logistic(-1 + trait(publisher) + 0.4 * (device == "desktop")))
  click: exposed * bernoulli(logistic(-3.8 + trait(publisher) + 0.5 * (device == "mobile")))
  conversion: >-
    bernoulli(logistic(-4.8 + 0.8 * trait(publisher) + 0.3 * trait(publisher, 2)
    + 0.3 * (device == "desktop") + lift * exposed))
study:
  sizes: [1000000]
  replications: 4
  seed: 1
  estimators:
    naive: {method: regression, adjust: []}
    adjusted: {method: aipw}

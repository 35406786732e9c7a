# Lesson:
# A dollar of video brings $0.50 directly, and half a visit worth $4: $2.50 in all.
# Controlling for visits reports the $0.50.
graph: ../graphs/mediator.yaml
parameters: {direct_roas: 0.5, visit_value: 4}
equations:
  video: normal(25000, 5000)
  site_visits: 60000 + 0.5 * video + normal(0, 2000)
  sales: 80000 + direct_roas * video + visit_value * site_visits + normal(0, 8000)
study:
  sizes: [52, 156, 520]
  replications: 500
  seed: 1
  estimators:
    no_controls: {method: regression, adjust: []}
    with_visits: {method: regression, adjust: [site_visits]}

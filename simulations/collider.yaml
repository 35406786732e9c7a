# Lesson:
# A dollar of radio brings $2, and radio is bought with no eye on demand.
# Among weeks with equal mentions, more radio must mean fewer sales, so the estimate turns negative.
graph: ../graphs/collider.yaml
parameters: {roas: 2.0}
equations:
  radio: normal(15000, 3000)
  sales: 270000 + roas * radio + normal(0, 12000)
  social_mentions: 0.04 * radio + 0.01 * sales + normal(0, 60)
study:
  sizes: [52, 156, 520]
  replications: 500
  seed: 1
  estimators:
    no_controls: {method: regression, adjust: []}
    with_mentions: {method: regression, adjust: [social_mentions]}

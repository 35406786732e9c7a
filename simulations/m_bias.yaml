# Lesson:
# One row for each regional market. A dollar of sponsorship brings $2.
# With the survey as a control, it seems to bring nothing.
graph: ../graphs/m_bias.yaml
parameters: {roas: 2.0}
equations:
  marketing_ambition: normal(0, 1)
  word_of_mouth: normal(0, 1)
  brand_survey: 40 + 4 * marketing_ambition + 4 * word_of_mouth + normal(0, 2)    # % aware
  sponsorship: 20000 + 3000 * marketing_ambition + normal(0, 1500)
  sales: 300000 + roas * sponsorship + 11000 * word_of_mouth + normal(0, 5000)
study:
  sizes: [50, 200, 800]
  replications: 500
  seed: 1
  estimators:
    no_controls: {method: regression, adjust: []}
    with_survey: {method: regression, adjust: [brand_survey]}

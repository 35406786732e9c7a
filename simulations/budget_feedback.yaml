# Lesson:
# The budget is 8% of last week's sales, and a dollar brings $1.50 within its week.
# The naive regression says about $5.
graph: ../graphs/budget_feedback.yaml
parameters: {roas: 1.5, budget_share: 0.08}
equations:
  spend: budget_share * sales[t-1] + normal(0, 2500)
  sales: 112000 + 0.6 * sales[t-1] + roas * spend + normal(0, 18000)
study:
  sizes: [104, 260, 520]
  replications: 500
  seed: 1
  estimators:
    naive: {method: regression, adjust: []}
    adjusted: {method: regression, adjust: ["sales[t-1]"]}

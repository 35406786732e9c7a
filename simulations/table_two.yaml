# Lesson:
# One row for each customer. One regression gives the 3 of app use rightly, and 0.5 for income.
# Income's total effect is 2.5, and its direct effect is 1.
graph: ../graphs/table_two.yaml
equations:
  thrift: normal(0, 1)
  income: 50 + 5 * thrift + normal(0, 5)        # thousands of dollars
  app_use: 0.5 * income + normal(0, 3)          # sessions a month
  spend: 100 + income + 3 * app_use - 5 * thrift + normal(0, 10)
study:
  sizes: [100, 400, 1600]
  replications: 500
  seed: 1
  estimators:
    app_use: {method: regression, adjust: [income]}
    income_as_total: {method: regression, treatment: income, adjust: [app_use]}
    income_as_direct: {method: regression, treatment: income, adjust: [app_use], effect: direct}

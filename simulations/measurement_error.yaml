# Lesson:
# One row for each viewer. An exposure brings $2. Half of the meter's variance is error, so its slope is 1.
# The estimators see only the measures, so each states the truth that it is scored against.
graph: ../graphs/measurement_error.yaml
parameters: {worth: 2.0, error: 3.0}
equations:
  exposure: normal(20, 3)
  metered: exposure + normal(0, error)
  recalled: exposure + normal(0, 4)
  spend: 50 + worth * exposure + normal(0, 5)
study:
  sizes: [200, 1000, 5000]
  replications: 500
  seed: 1
  estimators:
    metered: {method: regression, treatment: metered, adjust: [], truth: worth}
    as_attenuated: {method: regression, treatment: metered, adjust: [], truth: worth * 9 / (9 + error**2)}
    two_measures: {method: iv, treatment: metered, instrument: recalled, truth: worth}

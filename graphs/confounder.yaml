# Lesson:
# Planners buy more display in weeks that they expect to be busy, and those weeks sell more anyway.
# Control for the forecast, or display takes the credit for it.
name: Confounder
treatment: display
outcome: sales
edges:
  - demand_forecast -> display, sales
  - display -> sales

# Lesson:
# Simpson's paradox: a retention call helps new and old customers alike, yet those called renew less often.
# Calls go mostly to new customers, who seldom renew. The graph, not the table, says to compare within tenure.
name: Simpson's paradox
treatment: called
outcome: renewed
edges:
  - new_customer -> called, renewed
  - called -> renewed
nodes:
  new_customer: {position: [1, 0]}
  called: {position: [0, 1]}
  renewed: {position: [2, 1]}

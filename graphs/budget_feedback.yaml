# Lesson:
# Each week's budget is a share of last week's sales, and last week's buyers come back.
# Spend then follows sales as much as it leads them; control for last week's sales.
name: Budget feedback
treatment: spend
outcome: sales
time: week
edges:
  - sales[t-1] -> spend, sales
  - spend -> sales

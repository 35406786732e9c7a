# Lesson:
# A coupon wins back lapsed customers, and annoys loyal subscribers into buying less.
# The average effect hides both groups; `causal-dag uplift` finds them.
name: Coupon test
treatment: coupon
outcome: purchase
edges:
  - months_idle, subscriber, past_spend, region -> purchase
  - coupon -> purchase, opened

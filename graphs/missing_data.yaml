# Lesson:
# Offers are random, but the survey of spend is skipped by the young and by those who got an offer.
# The values are missing at random: complete cases are biased alone, and right once age is controlled for.
name: Missing data
treatment: offer
outcome: spend
edges:
  - offer, age -> spend, skipped
nodes:
  spend: {missing_if: skipped}

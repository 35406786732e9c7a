# Lesson:
# From week 104, a campaign adds 5% to sales in about one geo in seven, just as the season rises.
# After less before counts the season as lift, and a plain difference in differences mistakes the geos' sizes for it.
graph: ../graphs/geo_campaign.yaml
units: 30
parameters: {lift: 0.05, start: 104}
equations:
  size: per_unit(lognormal(9, 0.6))
  chosen: per_unit(bernoulli(0.15))
  campaign: chosen * (t >= start)
  sales: size * (1 + 0.2 * season + ar1(0.7, 0.02)) * (1 + lift * campaign)

# Lesson:
# From week 104, a campaign adds 5% to sales in about one geo in seven, just as the season rises.
# After less before counts the season as lift, and a plain difference in differences mistakes the geos' sizes for it.
treatment: campaign
outcome: sales
time: week
unit: geo
latent: [size, chosen]
edges:
  - chosen -> campaign
  - campaign, season, size -> sales
nodes:
  season: {calendar: yearly}

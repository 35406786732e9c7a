# Lesson:
# No control can stand in for hidden demand, but a bid multiplier set at random moves spend and nothing else.
# The part of spend that it explains is free of demand, and gives the effect.
name: Instrument
treatment: shopping_ads
outcome: sales
latent: [demand]
edges:
  - demand -> shopping_ads, sales
  - bid_multiplier -> shopping_ads -> sales

# Lesson:
# A search-trends index follows hidden demand, but with error.
# Controlling for it removes only part of the bias: the noisier the index, the more is left.
name: Noisy proxy
treatment: display
outcome: sales
latent: [demand]
edges:
  - demand -> display, sales, trends_index
  - display -> sales

# Lesson:
# Hidden demand biases the estimate, and the price of ads moves spend but not sales.
# Controlling for that price removes the clean variation and makes the bias larger; use it as an instrument.
name: Bias amplification
treatment: social
outcome: sales
latent: [demand]
edges:
  - demand -> social, sales
  - ad_price -> social -> sales

# Lesson:
# Hidden demand drives both catalogue spend and sales, but catalogues sell only if they are delivered.
# Delivery has nothing to do with demand, so the two steps can be measured apart and multiplied.
name: Front door
treatment: catalogue_spend
outcome: sales
latent: [demand]
edges:
  - demand -> catalogue_spend, sales
  - catalogue_spend -> catalogues_delivered -> sales

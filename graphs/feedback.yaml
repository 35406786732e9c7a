# Lesson:
# Treatment-confounder feedback: the first offer changes activity, and activity decides the second offer.
# Activity confounds the second offer, and is a collider for the first. No one set of controls is right.
name: Treatment-confounder feedback
treatment: [first_offer, second_offer]
outcome: spend
latent: [loyalty]
edges:
  - first_offer, loyalty -> inactive -> second_offer
  - first_offer, second_offer, loyalty -> spend

# Lesson:
# The best customers join the loyalty programme, so members outspend the rest with or without it.
# Match on the quarter before joining, and follow the same pairs through each quarter after it.
name: Loyalty membership
treatment: member
outcome: spend_q1
latent: [fondness]
edges:
  - fondness -> visits_before, spend_before, spend_q1, spend_q2, spend_q3, spend_q4
  - distance_km -> visits_before -> spend_before
  - distance_km, visits_before, spend_before -> member
  - distance_km, member -> spend_q1, spend_q2, spend_q3, spend_q4

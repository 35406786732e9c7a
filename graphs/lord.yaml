# Lesson:
# Lord's paradox: both dining halls gain the same weight, yet at equal starting weight one gains more.
# The hall comes first, so starting weight is a mediator. One answer is the total effect, the other the direct.
name: Lord's paradox
treatment: hall
outcome: gain
edges:
  - hall -> start_weight -> end_weight
  - hall -> end_weight
  - start_weight, end_weight -> gain

# Lesson:
# Video sells mostly by sending people to the site, so visits are part of its effect.
# Control for visits, and only the small direct effect is left.
name: Mediator
treatment: video
outcome: sales
edges:
  - video -> site_visits -> sales
  - video -> sales

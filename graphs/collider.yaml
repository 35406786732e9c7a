# Lesson:
# Both advertising and sales set people talking, so social mentions are an effect of the two.
# Controlling for mentions makes a bias where there was none.
name: Collider
treatment: radio
outcome: sales
edges:
  - radio -> sales
  - radio, sales -> social_mentions

# Lesson:
# The Table 2 fallacy: a regression that is right for the treatment is read for its controls too.
# Income's coefficient leaves out what income does through the app, and hidden thrift biases the rest.
name: The Table 2 fallacy
treatment: app_use
outcome: spend
latent: [thrift]
edges:
  - thrift -> income, spend
  - income -> app_use, spend
  - app_use -> spend

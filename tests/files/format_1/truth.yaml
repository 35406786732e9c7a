# Frozen: the graph of model.yaml.
edges:
  - demand -> spend -> sales
  - demand, spend[t-1] -> sales

channels: [tv, radio, search]
outcome: sales
unit: geo
edges:
  - tv, radio, search -> sales
nodes:
  tv: {national: true}
  radio: {national: false}

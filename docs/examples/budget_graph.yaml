channels: [tv, social, search]
outcome: sales
time: week
latent: [demand]
edges:
  - season -> tv, social, sales
  - demand -> search, sales
  - tv -> search
  - tv, social, search -> sales
nodes:
  season: {calendar: yearly}
  tv: {label: TV}
  social: {label: Paid social}
  search: {label: Paid search}
  sales: {value: 1}

channels: [tv, social, search]
outcome: sales
time: week
edges:
  - season -> tv, social, brand_queries, sales
  - promotion -> tv, search, sales
  - tv -> brand_queries -> sales
  - tv, social, search -> sales
nodes:
  season: {calendar: yearly}
  tv: {label: TV}
  social: {label: Paid social}
  search: {label: Paid search}

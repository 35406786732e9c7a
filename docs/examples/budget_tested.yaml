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
experiments:
  - {channel: search, start: 2023-01-09, end: 2023-04-03, measured_until: 2023-04-24, units: [test half],
     observed: 682000, spend_change: 42600, lift: 4600, std_error: 4600}

# Frozen: every later release must read this file as it is. For a new key, add a folder.
name: Every key
treatment: [tv, search]
outcome: sales
time: week
unit: geo
latent: [demand]
selected: [tracked]
hypothesis: true
edges:
  - demand[t-1] -> demand -> queries, sales
  - sales <- search <- queries
  - tv -> sales
  - radio[t-2..t] -> sales
  - "`price, net` <-> sales"
  - season, trend, weekday, channel, interests -> sales
  - channel -> tracked
undecided:
  - queries -> search
nodes:
  queries: {label: Search queries, column: Query volume, cost: 2.5, type: number}
  tv: {adstock: {decay: 0.5, max_lag: 1}, saturation: {curve: hill, half: 5000, slope: 2}}
  radio: {adstock: geometric, saturation: logistic}
  channel: {type: category}
  interests: {type: set}
  season: {calendar: yearly}
  weekday: {calendar: weekly}
  trend: {calendar: trend}
  spare:

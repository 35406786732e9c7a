channels: [tv, social, search]
outcome: orders
time: week
unit: geo
size: population
edges:
  - season, holidays -> tv, social, search, orders
  - tv, social, search, promotions, weather -> orders
nodes:
  orders: {value: 35}
  tv: {column: tv_impressions, spend: tv_cost}
  social: {prior: {roas: [0.5, 6]}}
  search: {adstock: false, saturation: false}
  promotions: {columns: "promo_*"}
  weather: {columns: [rain, heat]}
  holidays: {calendar: holidays, country: US}
  season: {calendar: yearly}

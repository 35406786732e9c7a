# A national weekly table with Robyn's column names.
name: National media mix
treatment: [tv, ooh, print, facebook, search]
outcome: revenue
time: DATE
latent: [market]
edges:
  - season -> market, tv, ooh, print, facebook, revenue
  - market -> competitor_sales -> facebook, search, revenue
  - tv -> search
  - events -> newsletter, revenue
  - ooh, print, facebook, search, newsletter -> revenue
  - tv[t-2..t] -> revenue
nodes:
  season: {calendar: yearly}
  tv: {column: tv_S, label: TV}
  ooh: {column: ooh_S, label: Out of home}
  print: {column: print_S, label: Print}
  facebook: {column: facebook_S, label: Facebook}
  search: {column: search_S, label: Paid search}
  competitor_sales: {column: competitor_sales_B}

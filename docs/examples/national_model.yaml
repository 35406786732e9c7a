# True returns: ooh 1, print 2, facebook 3, search 4, and tv 3.7, of which 1.2 passes through search.
graph: national_graph.yaml
equations:
  market: 100 + 12 * season + ar1(0.6, 6)
  competitor_sales: 50000 * market + normal(0, 150000)
  events: bernoulli(0.05)
  newsletter: 20000 + 15000 * events + uniform(0, 8000)
  tv: 30000 + 9000 * season + uniform(-20000, 20000)
  ooh: 40000 + 12000 * season + uniform(-25000, 25000)
  print: 15000 + 4000 * season + uniform(-10000, 10000)
  facebook: 0.004 * competitor_sales + 2000 * season + uniform(-8000, 8000)
  search: 0.003 * competitor_sales + 0.3 * tv + uniform(-8000, 8000)
  revenue: >
    100000 + 80000 * season + 0.2 * competitor_sales + 150000 * events + 2 * newsletter
    + 1.5 * tv + 0.7 * tv[t-1] + 0.3 * tv[t-2] + ooh + 2 * print + 3 * facebook + 4 * search
    + normal(0, 30000)

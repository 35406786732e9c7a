# True conversions a dollar: display 3, native 2, and video 4, of which 3 come through brand queries.
graph: geo_graph.yaml
units: 20
equations:
  generic_queries: ar1(0.5, 1)
  video: per_unit(uniform(8000, 14000)) + 1200 * generic_queries + normal(0, 1200)
  brand_queries: 50000 + 4000 * generic_queries + 2 * video + normal(0, 4000)
  display: 0.1 * brand_queries + normal(0, 800)
  native: 0.1 * brand_queries + normal(0, 800)
  conversions: >
    per_unit(uniform(100000, 200000)) + 6000 * generic_queries + brand_queries
    + video + 3 * display + 2 * native + normal(0, 8000)

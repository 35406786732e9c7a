# A weekly table of regions with Meridian's column names. GQV is Google query volume.
name: Full funnel by region
treatment: [video, display, native]
outcome: conversions
time: time
unit: geo
edges:
  - generic_queries -> video, brand_queries, conversions
  - video -> brand_queries -> display, native, conversions
  - video, display, native -> conversions
nodes:
  video: {column: AwarenessVideo_spend, label: Awareness video}
  display: {column: PerformanceDisplay_spend, label: Performance display}
  native: {column: PerformanceNative_spend, label: Performance native}
  brand_queries: {column: BrandedGQV_control}
  generic_queries: {column: GenericGQV_control}

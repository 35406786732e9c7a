"""Parquet files, polars frames and the Arrow arrays that they hand over."""

"""The default method for a continuous treatment, on rows, time series and panels."""

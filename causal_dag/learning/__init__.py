"""Working models: GLMs, basis expansions, cross-fitting, propensity scores, overlap and balance."""

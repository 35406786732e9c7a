"""What a fitted model says about media: returns, contributions and the effects of scenarios."""

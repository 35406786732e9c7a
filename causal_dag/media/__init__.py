"""What a fitted model says about media: returns, curves, contributions, predictions and checks."""

"""What matching and weighting share: the two groups, their working models and the evidence."""

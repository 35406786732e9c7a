"""The balance and overlap of treated and untreated rows, in words and plots."""

"""From a table, and what the user said about the campaign, to a `Panel`."""

"""The lift from a campaign that ran in some units of a panel, from a start date."""

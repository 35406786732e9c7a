"""Other ways to measure a campaign: lift, uplift, exposure and clicks."""

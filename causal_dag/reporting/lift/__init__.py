"""The words and pictures of a campaign's lift, measured or planned."""

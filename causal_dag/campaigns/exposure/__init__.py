"""Did an out-of-home ad cause store visits? From logs of who passed it and who went where."""

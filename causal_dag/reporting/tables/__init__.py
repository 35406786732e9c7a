"""What the table readers have to tell, in words."""

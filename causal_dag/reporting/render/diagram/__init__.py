"""Pictures of boxes and links."""

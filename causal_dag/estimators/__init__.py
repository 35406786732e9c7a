"""Effects estimated from data. Never imports the simulator, so no truth can leak in."""

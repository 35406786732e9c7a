"""The hand-over to Meridian, PyMC-Marketing and Robyn."""

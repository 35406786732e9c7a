"""Ways to predict the treated units from the donors. `registry` lists them."""

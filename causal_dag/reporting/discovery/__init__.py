"""A learnt draft graph, in words and as a drawing."""

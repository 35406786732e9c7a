"""The public functions. Each takes a graph, a model or a path, and joins the layers below."""

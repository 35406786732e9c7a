"""Declare a causal graph; get the right controls, an unbiased effect and a convergence study."""

# Names load on first use, so that a question about a graph never waits for pandas.
# The stub beside this file lists them, for type checkers and for this loader alike.
import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

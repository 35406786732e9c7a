"""Declare a causal graph; get the right controls, effects, media returns and simulations."""

import lazy_loader

# Names load on first use, so that a question about a graph never waits for pandas.
# Editors and type checkers read the stub beside this file, which tools/write_stub.py makes from this table.
_PUBLIC_NAMES = {
    "api.city": ["city"],
    "api.clicks": ["clicks", "load_click_model"],
    "api.diagnosis": ["diagnose"],
    "api.discovery": ["discover"],
    "api.drawing": ["draw"],
    "api.estimation": ["estimate"],
    "api.export": ["export"],
    "api.exposure": ["exposure"],
    "api.fitting": ["fit", "load_fit"],
    "api.gallery": ["examples"],
    "api.graphs": ["check", "identify", "implications"],
    "api.interchange": [
        "convert",
        "from_networkx",
        "from_pgmpy",
        "parse_graph",
        "to_dowhy",
        "to_networkx",
        "to_pgmpy",
    ],
    "api.lift": ["lift"],
    "api.planning": ["plan"],
    "api.rehearsal": ["rehearse"],
    "api.simulation": ["simulate"],
    "api.studies": ["load_study", "run_study", "study"],
    "api.uplift": ["uplift"],
    "errors": [
        "CausalDagError",
        "DataError",
        "FileError",
        "GraphError",
        "InvalidAdjustmentError",
        "LimitError",
        "MissingExtraError",
        "ModelError",
        "NotIdentifiedError",
        "OptionError",
    ],
    "files.loading": ["load_graph"],
    "graph.graph": ["Graph"],
    "simulation.model": ["Model"],
    "files.yaml.model": ["load_model"],
    "files.yaml.schema": ["schema"],
}

__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submod_attrs=_PUBLIC_NAMES)

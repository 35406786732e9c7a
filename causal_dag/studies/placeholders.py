"""What stands for a user's Python code in a study that was opened from its folder, which holds no code."""

from collections.abc import Mapping
from inspect import Parameter, Signature
from typing import Any, NoReturn

from causal_dag.errors import ModelError


class MissingFunction:
    """It has the function's name and arguments, from which a model's graph follows."""

    def __init__(self, stored: Mapping[str, Any]) -> None:
        self.__name__ = stored["function"]
        parameters = [
            Parameter(name, Parameter.KEYWORD_ONLY, default=text or Parameter.empty)
            for name, text in stored.get("arguments", {}).items()
        ]
        self.__signature__ = Signature(parameters)

    def __call__(self, *_: Any, **__: Any) -> NoReturn:
        raise ModelError(f"A stored study does not keep the code of '{self.__name__}'.")


class MissingLearner(MissingFunction):
    """The same for a scikit-learn estimator."""

    fit = MissingFunction.__call__
    get_params = MissingFunction.__call__

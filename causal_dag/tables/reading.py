"""Open a file or a data frame, and turn the columns that a question needs into a Dataset."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from causal_dag.errors import DataError, suggest
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.options import ReadOptions

__all__ = ["OpenTable", "ReadOptions", "open_table"]


class OpenTable:
    def __init__(self, frame: Any, headers: Mapping[str, str], options: ReadOptions) -> None:
        self._frame, self._headers, self._options = frame, headers, options

    def has(self, node: str) -> bool:
        return self._headers.get(node) in self._frame.columns

    def misspelt_as(self, node: str) -> str | None:
        return None

    def dataset(
        self, *, numbers: Collection[str], controls: Collection[str] = (), categories: Collection[str] = ()
    ) -> Dataset:
        import pandas as pd

        frame, time, unit = self._frame, self._options.time, self._options.unit
        if time is None:
            time = next((name for name in frame if frame[name].dtype.kind == "M"), "none")
        frame = frame.sort_values([name for name in (unit, time) if name not in (None, "none")])
        columns, levels, axes = {}, {}, dict[str, Any]()
        for node in [*numbers, *controls, *categories]:
            if not self.has(node):
                raise DataError(f"There is no column for '{node}'.", suggest(node, frame.columns))
            column = frame[self._headers[node]]
            if node in categories or (node not in numbers and column.dtype.kind == "O"):
                labels, column = np.unique(column.to_numpy(str), return_inverse=True)
                levels[node] = tuple(labels.tolist())
            columns[node] = np.asarray(column, np.float64)[None]
        if unit:
            labels, axes["unit"] = np.unique(frame[unit].to_numpy(str), return_inverse=True)
            axes["unit_labels"] = tuple(labels.tolist())
        if time != "none":
            ticks = frame[time].to_numpy()
            if ticks.dtype.kind not in "if":
                ticks = axes["dates"] = pd.to_datetime(ticks).to_numpy()
            axes["period"] = ((ticks - ticks.min()) // np.diff(np.unique(ticks)).min()).astype(np.int64)
        return Dataset(columns, levels, **axes)


def open_table(source: Any, headers: Mapping[str, str], options: ReadOptions) -> OpenTable:
    import pandas as pd

    return OpenTable(source if isinstance(source, pd.DataFrame) else pd.read_csv(source), headers, options)

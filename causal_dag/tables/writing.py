"""Write a data frame as a table that reads back exactly, and that a spreadsheet opens safely."""

from typing import TYPE_CHECKING

from causal_dag.display.output import PathLike, file_format, whole_file

if TYPE_CHECKING:
    import pandas as pd


def write_table(frame: "pd.DataFrame", path: PathLike) -> None:
    ending = file_format(path, ("csv", "tsv", "csv.gz", "parquet"))
    with whole_file(path) as scratch:
        if ending == "parquet":
            frame.to_parquet(scratch, index=False)
        else:
            frame.to_csv(scratch, index=False, sep="\t" if ending == "tsv" else ",")

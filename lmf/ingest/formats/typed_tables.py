"""Tables whose columns come with names and types: DataFrames, and the layout of any such."""

from dataclasses import replace

import pandas as pd
import pyarrow as pa

from lmf.ingest import limits
from lmf.ingest.clean.reshape import WIDEST_SURVEY
from lmf.ingest.detect.header import HEAD_RECORDS
from lmf.ingest.detect.layouts import is_wide
from lmf.ingest.names import meaning
from lmf.ingest.options import ReadOptions
from lmf.ingest.table import Table, cell_text, column_names, is_list, text_column


def from_frame(frame: pd.DataFrame) -> Table:
    limits.check_rows(len(frame))
    named = list(frame.columns) != list(range(frame.shape[1]))
    if any(frame.index.names) or not pd.api.types.is_numeric_dtype(frame.index):
        frame, named = frame.reset_index(allow_duplicates=True), True
    columns = []
    for _, series in frame.items():
        try:
            cells = pa.array(series, from_pandas=True)
            columns.append(
                cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])
            )
        except (pa.ArrowException, OverflowError, TypeError):
            columns.append(
                text_column(map(cell_text, series.astype(object).where(series.notna(), None)))
            )
    names = column_names([str(name) for name in frame.columns] if named else [], len(columns))
    return Table(names, columns, "long", named, 0, "row", chosen={"format": "DataFrame"})


def with_layout(table: Table, options: ReadOptions) -> Table:
    """The layout of a table whose columns came with names and types."""
    if options.layout or not len(table):
        return replace(table, layout=options.layout or "long")
    lists = [name for name in table.names if is_list(table.stored(name))]
    if options.item is not None:
        return replace(table, layout="lists" if options.item in lists else "long")
    has_item = any(meaning(name).role == "item" for name in table.names if name not in lists)
    if not has_item and any(meaning(name).role != "genre" for name in lists):
        return replace(table, layout="lists")
    header = table.names[:WIDEST_SURVEY] if table.has_header else []
    wide = is_wide(header, table.head(HEAD_RECORDS, WIDEST_SURVEY))
    return replace(table, layout="wide" if wide else "long")

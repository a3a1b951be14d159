"""Rows of uneven length, from text or a sheet, gathered into a Table."""

from collections.abc import Iterator
from itertools import dropwhile

import numpy as np
import pyarrow as pa

from lmf.ingest import limits
from lmf.ingest.detect.header import Record, Shape, first_records, split_items
from lmf.ingest.table import Table
from lmf.runtime.control import checkpoint

BATCH_CELLS, BATCH_ROWS = 500_000, 100


def tabulate(records: Iterator[Record], shape: Shape) -> Table:
    records = dropwhile(lambda record: record[0] < shape.first_line, records)
    if shape.layout == "lists":
        return _tabulate_lists(records, shape)
    width = named = len(shape.names)
    while shape.header_width and named and shape.names[named - 1] == f"column {named - 1}":
        named -= 1
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    lines, overfull, count = [np.empty(0, np.int64)], [], 0
    absent = 0
    # Each batch costs an array for every column, so a wide table is read in few batches.
    while batch := first_records(records, max(BATCH_CELLS, BATCH_ROWS * width), width):
        absent += sum(width - len(cells) for _, cells in batch if len(cells) < width)
        limits.check_filling(absent, (count + len(batch)) * width)
        used = min(max(len(cells) for _, cells in batch), width)
        for row, (_, cells) in enumerate(batch, count):
            if len(cells) != used:
                if len(cells) > max(width, shape.header_width) and any(
                    cell.strip() for cell in cells[named:]
                ):
                    overfull.append(row)
                cells[:] = cells[:used] + [""] * (used - len(cells))
        for position, column in enumerate(chunks[:used]):
            checkpoint()
            column.append(pa.array([cells[position] for _, cells in batch], pa.string()))
        blank = pa.repeat("", len(batch))
        for column in chunks[used:]:
            column.append(blank)
        lines.append(np.array([line for line, _ in batch]))
        count += len(batch)
    return Table(
        shape.names,
        [pa.chunked_array(column, pa.string()) for column in chunks],
        shape.layout,
        shape.has_header,
        np.concatenate(lines),
        overfull=np.array(overfull, np.int64),
    )


def _tabulate_lists(records: Iterator[Record], shape: Shape) -> Table:
    users, items, lines, count = [], [], [], 0
    while batch := first_records(records, BATCH_CELLS, BATCH_ROWS):
        batch = [record for record in batch if any(record[1])]
        lists = [split_items(cells[1:], shape.item_separator) for _, cells in batch]
        count += sum(map(len, lists))
        limits.check_rows(count)
        users.append(pa.array([cells[0].removesuffix(":") for _, cells in batch], pa.string()))
        items.append(pa.array(lists, pa.list_(pa.string())))
        lines += [line for line, _ in batch]
    columns = [pa.chunked_array(users, pa.string()), pa.chunked_array(items, pa.list_(pa.string()))]
    return Table(["user", "item"], columns, "lists", True, np.array(lines, np.int64))

"""Small DataFrames, made quickly. pandas' constructor takes longer than ranking for one user."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.internals import create_dataframe_from_blocks

_TEXT = pd.StringDtype("pyarrow", np.nan)


def texts(values: Any) -> pa.Array:
    return pa.array(values, pa.large_string())


def frame_of(columns: dict[str, Any]) -> pd.DataFrame:
    """From numpy arrays and `texts` of one length, which the frame takes over."""
    blocks = [
        (
            values[None]
            if isinstance(values, np.ndarray)
            else pd.arrays.ArrowStringArray(values, dtype=_TEXT),
            np.array([place]),
        )
        for place, values in enumerate(columns.values())
    ]
    rows = pd.RangeIndex(len(next(iter(columns.values()))))
    return create_dataframe_from_blocks(blocks, rows, _names(*columns).view())


@cache
def _names(*names: str) -> pd.Index:
    return pd.Index(names)

"""Another system's lists, stored beside a data set and judged like any run."""

from pathlib import Path

import pandas as pd
import pyarrow as pa

from lmf.data.fold import Fold
from lmf.data.split import PARTS, Split
from lmf.errors import require_choice
from lmf.ranking.imported import import_lists
from lmf.store.formats import load_table, save_table
from lmf.store.ids import digest
from lmf.study.results import Result
from lmf.study.runs import IMPORTED, TRAINED_ON, Spec

BOTH_SEEN = "train-and-validation"
# The files that another system is given, and the parts of the split in each.
PART_FILES = {BOTH_SEEN: PARTS[:2], **{part: (part,) for part in PARTS}}


def part_table(divided: Split, file: str) -> pd.DataFrame:
    return pd.concat(map(divided.to_frame, PART_FILES[file]), ignore_index=True)


def store_lists(folder: Path, split_id: str, lists: pd.DataFrame, trained_on: str) -> Spec:
    require_choice("What the lists were made from", trained_on, TRAINED_ON)
    content = digest(list(lists.columns), int(pd.util.hash_pandas_object(lists).sum()))
    spec = Spec(split_id, IMPORTED, {"lists": content, "trained_on": trained_on})
    save_table(_path(folder, spec), pa.Table.from_pandas(lists, preserve_index=False))
    return spec


def rank_stored_lists(folder: Path, spec: Spec, fold: Fold) -> Result:
    lists = load_table(_path(folder, spec), "the imported lists").to_pandas()
    rankings, notices = import_lists(lists, fold)
    return Result(rankings, notices=notices)


def _path(folder: Path, spec: Spec) -> Path:
    return folder / "lists" / f"{spec.id}-lists.parquet"

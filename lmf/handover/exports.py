"""The files that a run is exported as."""

import io
from pathlib import PurePath
from typing import BinaryIO

import pandas as pd

from lmf.data.csv_text import write_csv
from lmf.handover import saving
from lmf.handover.list_maker import ListMaker, whole_fold
from lmf.study.runs import Spec
from lmf.study.study import Study

PARQUET_ENDINGS = (".parquet", ".pq")


def write_lists(lists: pd.DataFrame, name: str, file: BinaryIO) -> None:
    """As Parquet if the file's name says so, and otherwise as CSV. Ids stay exactly as they are."""
    if PurePath(name).suffix.lower() in PARQUET_ENDINGS:
        lists.to_parquet(file, index=False)
    else:
        write_csv(lists, file)


def fitted_on_everything(study: Study, spec: Spec) -> ListMaker:
    fold = whole_fold(study.data, study.options.repeats_rule, study.options.placement)
    return ListMaker.fitted(spec.make_model(), fold).adjusted(study.rules, spec.variety)


def model_bytes(maker: ListMaker) -> bytes:
    saving.write(maker, file := io.BytesIO())
    return file.getvalue()

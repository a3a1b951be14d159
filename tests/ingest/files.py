"""Small files, made in memory."""

import csv
import io
import zipfile

import openpyxl
import pandas as pd
import pytest

from lmf.ingest.options import AmbiguousInput, ReadOptions
from lmf.ingest.reading import read_source
from lmf.ingest.source import Source


def source(content, name="file"):
    return Source(name, content.encode() if isinstance(content, str) else content)


def reading(content, items=None, test=None, **options):
    extra = {role: source(f) for role, f in (("items", items), ("test", test)) if f is not None}
    return read_source(source(content), ReadOptions(**options), **extra)


def pairs(content, **options):
    """{(user, item): r}"""
    frame = reading(content, **options).data.to_frame()
    return {(row.user, row.item): row.r for row in frame.itertuples()}


def text(rows, delimiter=",", end="\n", **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter, lineterminator=end, **dialect).writerows(rows)
    return buffer.getvalue()


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def workbook(**sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


def parquet(columns):
    return pd.DataFrame(columns).to_parquet()


def question(content, **options):
    with pytest.raises(AmbiguousInput) as asked:
        reading(content, **options)
    return asked.value


def table(header, row, count=100):
    return text([header.split(",")] * bool(header) + [row(n) for n in range(count)])

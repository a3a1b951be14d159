"""Several files of one table: in a folder, in an archive, or uploaded together."""

import gzip
import io
import shutil
import tarfile

import pytest

import lmf
from lmf.ingest import limits
from lmf.ingest.options import AmbiguousInput, ReadOptions
from lmf.ingest.reading import read_source
from lmf.ingest.source import Source
from lmf.workspace.loading import load_dataset
from tests.ingest.files import pairs, parquet, reading, source, workbook, zipped
from tests.shop import shop_log

LOG = shop_log(rows=600)
WRITERS = {
    "csv": lambda part: part.to_csv(index=False).encode(),
    "csv.gz": lambda part: gzip.compress(part.to_csv(index=False).encode()),
    "json": lambda part: part.to_json(orient="records", lines=True, date_format="iso").encode(),
    "snappy": lambda part: part.to_parquet(index=False),
}


def spark_files(kind):
    files = {"_SUCCESS": b"", ".part-00000.crc": b"\0crc"}
    for number, (country, part) in enumerate(LOG.groupby("country")):
        part = part.drop(columns="country")
        for piece, rows in enumerate([part[:40], part[:0], part[40:]]):
            name = f"country={country}/part-0000{piece}-{number}f3a9c1e-77ab.c000.{kind}"
            files[name] = WRITERS[kind](rows)
    return files


def in_folder(files, tmp_path):
    for name, content in files.items():
        (tmp_path / "log" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "log" / name).write_bytes(content)
    return Source.of(tmp_path / "log")


def in_tar(files, _=None):
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w:gz") as tar:
        for name, data in files.items():
            entry = tarfile.TarInfo(f"./export/{name}")
            entry.size = len(data)
            tar.addfile(entry, io.BytesIO(data))
    return source(content.getvalue())


def uploaded(files, _=None):
    shown = {name: content for name, content in files.items() if not name.startswith(".")}
    return Source.joined([source(content, name) for name, content in shown.items()])


@pytest.mark.parametrize("kind", WRITERS)
@pytest.mark.parametrize("pack", [in_folder, in_tar, uploaded, lambda f, _: source(zipped(f))])
def test_parts_give_the_same_data_as_the_whole(pack, kind, tmp_path):
    found = read_source(pack(spark_files(kind), tmp_path), ReadOptions(segment="country"))
    assert found.data.fingerprint == lmf.read(LOG, segment="country").fingerprint
    assert len(found.data.log) == 600
    assert "files are read as one table" in found.notices[0]


def test_a_tar_of_one_file():
    assert pairs(in_tar({"README": b"Hello", "log.csv": b"user,item\n1,a\n"}).content) == {
        ("1", "a"): 1
    }


@pytest.mark.parametrize(
    "files",
    [
        {"xaa": "user,item\n7,a\n", "xab": "8,b\n9,c\n"},
        {"jan.csv": "user,item\n7,a\n", "feb.csv": "item,user\nb,8\nc,9\n"},
        {"a": parquet({"user": [7], "item": ["a"]}), "b": "user,item\n8,b\n9,c\n"},
        {
            "a": parquet({"user": [7], "item": ["a"]}),
            "b": parquet({"user": ["8", "9"], "item": ["b", "c"]}),
        },
        {
            "a": '{"user": 7, "item": "a"}\n',
            "b": '{"user": 8, "item": "b", "x": "y"}\n{"user": 9, "item": "c"}',
        },
        {"a.xlsx": workbook(A=[["user", "item"], [7, "a"]]), "b.csv": "user,item\n8,b\n9,c\n"},
    ],
    ids=["cut in pieces", "other order", "two formats", "two types", "a key left out", "Excel"],
)
def test_parts_may_differ_in_how_they_are_written(files):
    assert set(pairs(uploaded(files).content)) == {("7", "a"), ("8", "b"), ("9", "c")}


def test_the_last_rating_is_in_the_file_with_the_highest_number():
    files = {f"part-{n}.csv": f"user,item,rating\nu,a,{n // 2}\n" for n in (10, 2)}
    assert pairs(zipped(files)) == {("u", "a"): 5}
    assert pairs(zipped(files), member="part-2.csv") == {("u", "a"): 1}


def test_files_of_a_zip_that_are_not_numbered_are_joined_only_on_request():
    content = zipped({"train.csv": "user,item\n1,a\n", "test.csv": "user,item\n1,b\n"})
    with pytest.raises(AmbiguousInput) as asked:
        reading(content)
    assert asked.value.choices == ["train.csv", "test.csv", "all"]
    assert len(pairs(content, member="all")) == 2


def test_a_fault_is_placed_in_its_own_file():
    files = {"a.csv": "user,item,qty\n1,a,1\n1,b,1\n", "b.csv": "user,item,qty\n2,a,1\n2,b,many\n"}
    notices = read_source(uploaded(files)).notices
    assert any("the first on line 3 of b.csv" in notice for notice in notices)
    with pytest.raises(lmf.InputError, match=r"a\.csv and c\.csv have different columns.* qty"):
        read_source(uploaded(files | {"c.csv": "user,item\n1,a\n"}))
    with pytest.raises(lmf.InputError, match=r"In c\.csv: .* PDF"):
        read_source(uploaded(files | {"c.csv": "%PDF-1.4"}))


def test_a_table_with_a_log_of_deletions_is_refused(tmp_path):
    files = {"part-0.parquet": parquet({"user": [1], "item": [2]}), "_delta_log/0.json": b"{}"}
    with pytest.raises(lmf.InputError, match="Delta"):
        in_folder(files, tmp_path)


@pytest.mark.parametrize(("limit", "value"), [("MAX_ROWS", 599), ("MAX_BYTES", 15_000)])
def test_the_limits_hold_for_the_parts_together(limit, value, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(lmf.InputError, match="limit of"):
        read_source(in_folder(spark_files("csv.gz"), tmp_path))


@pytest.mark.parametrize("pack", [in_folder, uploaded])
def test_a_workspace_keeps_the_parts_to_read_them_again(pack, workspace, tmp_path):
    study = load_dataset(workspace, {"data": pack(spark_files("csv"), tmp_path)}, ReadOptions())
    shutil.rmtree(tmp_path / "log", ignore_errors=True)
    again = read_source(workspace.datasets.sources(study.dataset)["data"], study.dataset.options)
    assert again.data.fingerprint == study.data.fingerprint


def one_row(user):
    return f"user,item\n{user},a\n".encode()


@pytest.mark.parametrize("pack", [in_folder, uploaded])
def test_no_part_is_skipped_for_the_start_of_its_name(pack, tmp_path):
    names = ["license_orders.csv", "_2024-01.csv", "2025-H1/orders.csv", "Q3/orders.csv"]
    files = {name: one_row(user) for user, name in enumerate(names)}
    assert read_source(pack(files, tmp_path)).data.n_users == 4


def test_whatever_is_skipped_is_named(tmp_path):
    files = {"a.csv": one_row(1), "b.csv": b"user,item\n", "old/a.csv": one_row(2), "README": b"Hi"}
    notices = " ".join(read_source(in_folder(files, tmp_path)).notices)
    assert "parts of the table: README, old." in notices and "no rows: b.csv." in notices


def test_a_copy_of_a_part_is_read_once_unless_it_is_in_another_partition(tmp_path):
    copy = gzip.compress(one_row(1))
    found = read_source(uploaded({"a.csv": one_row(1), "b.gz": copy, "c.csv": one_row(2)}))
    assert found.data.r.tolist() == [1, 1] and "not read again: b.gz" in found.notices[1]
    files = {f"shop={n}/a.csv": one_row(1) for n in "xy"}
    assert read_source(in_folder(files, tmp_path)).data.r.tolist() == [2]


@pytest.mark.parametrize("log", ["_delta_log/0.json", "metadata/v1.metadata.json"])
@pytest.mark.parametrize("inside", ["", "data", "data/day=1"])
def test_a_folder_inside_a_table_with_a_log_is_refused(log, inside, tmp_path):
    with pytest.raises(lmf.InputError, match="Iceberg"):
        in_folder({"data/day=1/a.csv": one_row(1), log: b"{}"}, tmp_path)
    with pytest.raises(lmf.InputError, match="Iceberg"):
        Source.of(tmp_path / "log" / inside)


def test_sheets_are_joined_within_a_workbook_and_across_workbooks():
    def sheet(user):
        return [["user", "item"], [user, "a"]]

    book = workbook(Jan=sheet(1), Feb=sheet(2))
    assert reading(book, member="all").data.user_ids.tolist() == ["1", "2"]
    other = workbook(Notes=[["about", "text"], ["a", "b"]], Mar=sheet(3))
    found = reading(uploaded({"a.xlsx": book, "b.xlsx": other}).content, member="Feb")
    assert found.data.user_ids.tolist() == ["2", "3"]
    assert "b.xlsx has no sheet Feb, so its sheet Mar is read." in found.notices
    both = uploaded({"a.xlsx": book, "b.xlsx": workbook(Mar=sheet(3), Apr=sheet(4))})
    assert reading(both.content, member="all").data.n_users == 4

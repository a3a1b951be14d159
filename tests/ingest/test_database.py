"""Queries, on SQLite and on a real PostgreSQL."""

import sys
import threading
import traceback

import pytest
import sqlalchemy

import lmf
from lmf.ingest import limits
from lmf.ingest.formats import database
from lmf.ingest.reading import read_source
from lmf.runtime.control import Control, Stopped
from lmf.workspace.workspace import Workspace
from tests.cli.commands import lmf as command
from tests.postgres import PASSWORD, reserved_port, running_postgres
from tests.shop import shop_log

LOG = shop_log(rows=600)
ALL = "SELECT * FROM orders"


def filled(address):
    engine = sqlalchemy.create_engine(address, poolclass=sqlalchemy.NullPool)
    LOG.to_sql("orders", engine, index=False)
    return engine


@pytest.fixture(scope="module")
def postgres():
    with running_postgres() as address:
        with filled(address).begin() as connection:
            connection.exec_driver_sql(
                "CREATE FUNCTION empty_it() RETURNS int AS 'DELETE FROM orders; SELECT 1' "
                "LANGUAGE sql"
            )
        yield address


@pytest.fixture(scope="module")
def sqlite(tmp_path_factory):
    address = f"sqlite:///{tmp_path_factory.mktemp('sql') / 'shop.db'}"
    filled(address)
    return address


@pytest.fixture(params=["sqlite", "postgres"])
def address(request):
    return request.getfixturevalue(request.param)


def test_a_query_gives_the_same_data_as_the_table(address, monkeypatch):
    monkeypatch.setattr(database, "BATCH_ROWS", 70)
    options = {"price": "price", "segment": "country"}
    query = f"-- All; of it\n{ALL} WHERE item NOT LIKE '%;:x';\n"
    found, expected = lmf.read(address, query=query, **options), lmf.read(LOG, **options)
    assert found.log.fingerprint == expected.log.fingerprint


def test_an_sqlite_file_is_named_by_its_path_and_never_created(sqlite, tmp_path):
    path = sqlite.removeprefix("sqlite:///")
    assert len(lmf.read(path, query=ALL).log) == 600
    with pytest.raises(lmf.InputError, match="--query"):
        lmf.read(path)
    with pytest.raises(lmf.InputError, match="no connection"):
        lmf.read(f"sqlite:///{tmp_path}/misspelt.db", query=ALL)
    assert not list(tmp_path.iterdir())


def test_the_types_of_postgres_keep_their_values(postgres):
    query = """SELECT u::numeric(38, 9) AS user_id, i::uuid AS item_id, 1.200 AS quantity,
        '2024-01-01 09:00+09'::timestamptz AS time FROM (VALUES
        (9007199254740993, 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'), (NULL, NULL)) AS t (u, i)"""
    data = lmf.read(postgres, query=query)
    assert list(data.user_ids) == ["9007199254740993"]
    assert list(data.item_ids) == ["a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"]
    assert (data.r.tolist(), data.time.tolist()) == (pytest.approx([1.2]), [1_704_067_200])


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM orders",
        "SELECT 1; COMMIT; DELETE FROM orders",
        "WITH one AS (SELECT 1) DELETE FROM orders RETURNING *",
        "SELECT empty_it()",
    ],
)
def test_a_query_cannot_write(address, query):
    with pytest.raises(lmf.InputError, match=r"one SELECT|query failed") as refusal:
        lmf.read(address, query=query)
    if "empty_it" in query and "postgres" in address:
        assert "read-only transaction" in str(refusal.value)
    assert len(lmf.read(address, query=ALL).log) == 600


ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n"


def test_rows_are_streamed_so_an_endless_result_meets_the_limit(address, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 30_000)
    with pytest.raises(lmf.InputError, match="limit of 30,000 rows"):
        lmf.read(address, query=ENDLESS.format("i, i"))


def test_stop_ends_a_query_that_is_still_working(address):
    stop, calls = threading.Event(), []
    watch = Control(
        on_progress=lambda *_: (len(calls) > 3 and stop.set()) or calls.append(1), stop=stop
    )
    with watch.active(), pytest.raises(Stopped):
        database.run_query(address, ENDLESS.format("max(i)"))


def refusal(address, query=ALL):
    """The sentence. Nothing that a traceback would print holds the password."""
    with pytest.raises(lmf.InputError) as caught:
        lmf.read(address, query=query)
    assert "secret" not in "".join(traceback.format_exception(caught.value))
    return str(caught.value)


def test_a_wrong_password_query_or_address_gets_a_sentence(postgres, monkeypatch):
    assert "password authentication failed" in refusal(postgres.replace(PASSWORD, "my-secret"))
    assert 'relation "absent" does not exist' in refusal(postgres, "SELECT * FROM absent")
    assert "no rows" in refusal(postgres, f"{ALL} WHERE false")
    assert "must also give a query" in refusal(postgres, None)
    monkeypatch.setattr(database, "CONNECT_SECONDS", 2)
    with reserved_port() as holder:
        host = f"127.0.0.1:{holder.getsockname()[1]}"
        assert "refused" in refusal(f"postgres://shop:{PASSWORD}@{host}/shop")
        assert "refused" in refusal(f"postgresql://{host}/shop?password={PASSWORD}")
        assert "%40" in refusal(f"postgresql://shop:p@{PASSWORD}@{host}/shop")
        assert "must look like" in refusal(f"postgresql:/shop:{PASSWORD}@{host}/shop")
        assert "must also give a query" in refusal(f"postgresql:/shop:{PASSWORD}@{host}/shop", None)
        assert "not installed" in refusal(f"postgrse://shop:{PASSWORD}@{host}/shop")
        holder.listen()  # It now accepts a connection, and never answers.
        assert "timeout" in refusal(f"postgresql://shop:{PASSWORD}@{host}/shop")


@pytest.mark.parametrize("start", ["127.0.0.1:1/shop", "127.0.0.1", "me@127.0.0.1"])
def test_an_at_sign_in_a_setting_is_not_taken_for_the_host(start, monkeypatch):
    monkeypatch.setattr(database, "_engine", lambda url: pytest.fail(f"It would reach {url.host}."))
    assert "%40" in refusal(f"postgresql://{start}?password=top-secret@secret")


def test_an_address_in_the_wrong_place_is_not_repeated(postgres):
    for arguments in ([postgres], ["inspect", "a", postgres], ["inspect", "a", "--test", postgres]):
        code, _, error = command(*arguments)
        assert code == 2 and "secret" not in error


def test_without_the_extra_it_says_what_to_install(sqlite, monkeypatch):
    monkeypatch.setitem(sys.modules, "sqlalchemy", None)
    assert "[sql]" in refusal(sqlite)


def test_the_password_reaches_no_file_and_no_output(postgres, tmp_path):
    options = ["--query", ALL, "--trials", "1", "--workspace", tmp_path / "space"]
    code, out, error = command("report", postgres, *options, "--out", tmp_path / "report.html")
    assert code == 0, error
    assert "secret" not in out + error
    for path in filter(lambda path: path.is_file(), tmp_path.rglob("*")):
        assert b"secret" not in path.read_bytes(), path
    assert "postgresql://shop@/postgres" in (tmp_path / "report.html").read_text("utf-8")

    datasets = Workspace(tmp_path / "space").datasets
    dataset = datasets.get(list(datasets.names())[-1])
    again = read_source(datasets.sources(dataset)["data"], dataset.options)
    assert again.data.fingerprint == lmf.read(LOG).fingerprint
    assert dataset.name == "postgres (query)"
    assert (dataset.options.query, dataset.summary["chosen"]["format"]) == (ALL, "SQL query")


def test_an_infinite_time_fails_no_query(postgres):
    query = "SELECT *, 'infinity'::timestamptz AS ends, '-infinity'::date AS born FROM orders"
    assert lmf.read(postgres, query=query).log.fingerprint == lmf.read(LOG).log.fingerprint

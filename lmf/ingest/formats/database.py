"""Copies the rows of an SQL query into a Parquet file. The password never leaves this module."""

import io
import os
import re
import sqlite3
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from lmf.errors import InputError
from lmf.ingest import limits
from lmf.ingest.source import ADDRESS, Source
from lmf.ingest.table import cell_text, column_names
from lmf.runtime.control import progress
from lmf.runtime.files import sqlite_address

BATCH_ROWS, CONNECT_SECONDS = 20_000, 5
EXAMPLE = "postgresql://user:password@host/database"
READ_ONLY = {
    "postgresql": "SET TRANSACTION READ ONLY",
    "oracle": "SET TRANSACTION READ ONLY",
    "mysql": "START TRANSACTION READ ONLY",
    "mariadb": "START TRANSACTION READ ONLY",
}
# Any other setting of an address may be a secret, so it is left out of the data set's name.
PUBLIC_SETTINGS = ("host", "port", "dbname", "user", "service", "sslmode", "driver", "charset")
ONE_SELECT = re.compile(r"(?is)(\s|\(|--[^\n]*\n|/\*.*?\*/)*+(select|with|table|values)\b")
QUOTED = re.compile(r"(?s)'[^']*'|\"[^\"]*\"|--[^\n]*|/\*.*?\*/")


def run_query(address: str | os.PathLike[str], query: str) -> Source:
    """Its name is the address without the password. An SQLite file may be named by its path."""
    try:
        import sqlalchemy
    except ImportError:
        raise InputError(
            "Reading a database needs the optional sql packages. "
            'Install them with pip install ".[sql]".'
        ) from None
    query = query.strip().rstrip("; \t\r\n")
    if not ONE_SELECT.match(query) or re.search(r";\s*\S", QUOTED.sub("", query)):
        raise InputError("The query must be one SELECT statement, such as SELECT * FROM orders.")
    url = _parsed(os.fspath(address).strip())
    public = {key: value for key, value in url.query.items() if key in PUBLIC_SETTINGS}
    name = url._replace(password=None).set(query=public).render_as_string()
    secrets = [url.password, *(v for key, v in url.query.items() if key not in PUBLIC_SETTINGS)]
    failure = f"There is no connection to {name}"
    try:
        with _engine(url).connect() as connection:
            failure = "The query failed"
            return Source(name, _copy(connection, query))
    except InputError:
        raise
    except (ImportError, sqlalchemy.exc.NoSuchModuleError) as error:
        cause = (
            f"Its driver is not installed, or the part of the address before :// is wrong ({error})"
        )
    except (sqlalchemy.exc.SQLAlchemyError, ValueError, TypeError, OSError) as error:
        cause = str(getattr(error, "orig", None) or error)
    # This is raised outside the handlers, so that it does not carry the driver's own error.
    for secret in filter(None, secrets):
        cause = cause.replace(str(secret), "***") if len(secret) > 3 else cause
    cause = " ".join(cause.strip().partition("\n")[0].split())
    raise InputError(f"{failure}: {cause[:300].rstrip('.')}.")


def _parsed(address: str) -> Any:
    import sqlalchemy

    if not ADDRESS.search(address) and os.path.isfile(address):  # noqa: PTH113
        return sqlalchemy.URL.create("sqlite", database=address)
    with suppress(sqlalchemy.exc.ArgumentError, ValueError):
        url = sqlalchemy.make_url(re.sub(r"^postgres://", "postgresql://", address))
        # Otherwise a part of the password would be taken for the host, and shown as one.
        after_password = address.partition("@")[2] if url.password else ""
        # An @ in a setting makes all that stands before it look like a user and a password.
        in_setting = re.search(r"(?i)\?.*=|(password|pwd)=", f"{url.username}:{url.password}")
        if "@" not in after_password and not in_setting:
            return url
    raise InputError(
        f"The database's address must look like {EXAMPLE}, or be the path of an SQLite file. "
        "In a password or a setting, write @ as %40 and = as %3D."
    )


def _engine(url: Any) -> Any:
    import sqlalchemy

    backend = url.get_backend_name()
    settings: dict[str, Any] = {}
    if backend == "sqlite":
        # SQLite would otherwise create the file where a name is misspelt.
        file = sqlite_address(Path(url.database or ""), "ro")
        settings["creator"] = partial(sqlite3.connect, file, uri=True, check_same_thread=False)
    elif backend in ("postgresql", "mysql", "mariadb") and "connect_timeout" not in url.query:
        keyword = "timeout" if url.get_driver_name() == "pg8000" else "connect_timeout"
        settings["connect_args"] = {keyword: CONNECT_SECONDS}
    return sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool, **settings)


def _copy(connection: Any, query: str) -> bytes:
    """Nothing is committed: the transaction is rolled back when the connection closes."""
    if statement := READ_ONLY.get(connection.dialect.name):
        connection.exec_driver_sql(statement)
    if connection.dialect.driver == "psycopg":
        _fetch_times_as_text(connection)
    streaming = connection.execution_options(stream_results=True, no_parameters=True)
    file, rows, size = io.BytesIO(), 0, 0
    with ThreadPoolExecutor(1) as worker:
        stoppable = partial(_stoppable, worker, connection.connection.driver_connection)
        result = stoppable(partial(streaming.exec_driver_sql, query), "Running the query")
        names = list(result.keys())
        schema = pa.schema((name, pa.large_string()) for name in column_names(names, len(names)))
        with result, pq.ParquetWriter(file, schema, compression="zstd") as writer:
            fetch = partial(result.fetchmany, BATCH_ROWS)
            while batch := stoppable(fetch, f"Fetching rows: {rows:,} so far"):
                part = pa.table(
                    [_texts(cells) for cells in zip(*batch, strict=True)], schema=schema
                )
                rows, size = rows + len(part), size + part.nbytes - 8 * len(part) * len(names)
                limits.check_rows(rows)
                limits.check_bytes(size)
                writer.write_table(part)
    if not rows:
        raise InputError("The query returned no rows.")
    return file.getvalue()


def _fetch_times_as_text(connection: Any) -> None:
    """Python has no date for PostgreSQL's infinity, or for a year after 9999."""
    from psycopg.types.string import TextLoader

    connection.exec_driver_sql("SET LOCAL DateStyle = ISO")
    for kind in ("date", "timestamp", "timestamptz", "interval"):
        connection.connection.driver_connection.adapters.register_loader(kind, TextLoader)


def _stoppable(worker: ThreadPoolExecutor, driver: Any, call: Callable[[], Any], label: str) -> Any:
    """A driver blocks while the database works, so Stop is awaited on this thread."""
    task = worker.submit(call)
    try:
        progress(label)
        while wait([task], 0.1).not_done:
            progress(label)
    except BaseException:
        cancel = getattr(driver, "cancel", None) or getattr(driver, "interrupt", None)
        while cancel and not task.done():
            cancel()
            wait([task], 0.5)
        raise
    return task.result()


def _texts(cells: Sequence[Any]) -> pa.Array:
    """As text, since a column of SQLite may change its type from one row to the next."""
    if {*map(type, cells)} - {type(None)} in ({int}, {str}):
        with suppress(OverflowError):
            return pa.array(cells).cast(pa.large_string())
    return pa.array([cell_text(cell) for cell in cells], pa.large_string())

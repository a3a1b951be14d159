"""The workspace's tables, and the version of its format."""

from pathlib import Path

from lmf.errors import InputError
from lmf.study.storage import transaction

# A change to a table or to a stored file needs a new version and a migration from the last.
VERSION = 1

_TABLES = """
CREATE TABLE IF NOT EXISTS state (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS datasets (
    id TEXT PRIMARY KEY, name TEXT NOT NULL, sample TEXT,
    options TEXT NOT NULL, summary TEXT NOT NULL, files TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS splits (
    id TEXT PRIMARY KEY, dataset TEXT NOT NULL REFERENCES datasets ON DELETE CASCADE,
    method TEXT NOT NULL, seed INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS runs (
    id TEXT PRIMARY KEY, split TEXT NOT NULL REFERENCES splits ON DELETE CASCADE,
    model TEXT NOT NULL, params TEXT NOT NULL,
    name TEXT, note TEXT NOT NULL DEFAULT '', slot INTEGER, trials INTEGER NOT NULL DEFAULT 0);
CREATE TABLE IF NOT EXISTS trials (
    split TEXT NOT NULL REFERENCES splits ON DELETE CASCADE,
    search TEXT NOT NULL, number INTEGER NOT NULL, record TEXT NOT NULL,
    PRIMARY KEY (split, search, number));
CREATE TABLE IF NOT EXISTS test_looks (
    split TEXT NOT NULL REFERENCES splits ON DELETE CASCADE,
    run TEXT NOT NULL, look INTEGER NOT NULL, PRIMARY KEY (split, run));
"""


def prepare(database: Path) -> None:
    """Create the tables of a new workspace. A newer one is refused before anything is written."""
    with transaction(database) as connection:
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        if version > VERSION:
            raise InputError(
                f"This workspace has format {version}, and this LMF Lab reads up to {VERSION}. "
                "It was left untouched. Upgrade LMF Lab, or choose another workspace."
            )
        if version == 0:
            connection.executescript(
                f"BEGIN IMMEDIATE; {_TABLES} PRAGMA user_version = {VERSION}; COMMIT;"
            )

"""The workspace's tables, and the version of its format."""

import sqlite3
from pathlib import Path

from lmf.errors import InputError
from lmf.workspace.database import transaction
from lmf.workspace.migrations import MIGRATIONS

# A change to a table or to a stored file needs a new version, and a step in migrations.py.
VERSION = 3

# Format 1. A new workspace starts from it too, so that the migrations alone define what follows.
_FIRST_TABLES = """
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
    """Create or upgrade a workspace. A newer one is refused before anything is written.

    The upgrade is one transaction and touches no other file, so an interruption loses nothing.
    """
    with transaction(database, routine=True, create=True) as connection:
        if _version(connection) == VERSION:
            return
        connection.execute("BEGIN IMMEDIATE")
        version = _version(connection)  # Another process may have upgraded it meanwhile.
        if version == 0:
            for statement in _FIRST_TABLES.split(";"):
                connection.execute(statement)
        for target in range(max(version, 1) + 1, VERSION + 1):
            MIGRATIONS[target](connection)
        connection.execute(f"PRAGMA user_version = {VERSION}")


def _version(connection: sqlite3.Connection) -> int:
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    if version > VERSION:
        raise InputError(
            f"This workspace has format {version}, and this version of LMF Lab reads formats up "
            f"to {VERSION}. The workspace was left untouched. Upgrade LMF Lab, or choose another "
            "workspace."
        )
    return version

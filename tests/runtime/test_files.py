import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import PureWindowsPath

import pytest

from lmf.errors import without_password
from lmf.runtime.files import atomic_write, sqlite_address

WRITER = """
import pathlib, sys
from lmf.runtime.files import atomic_write
with atomic_write(pathlib.Path(sys.argv[1])):
    print(flush=True)
    input()
"""


def test_the_next_write_removes_a_killed_writer_s_file_but_not_a_live_one_s(tmp_path):
    folder = tmp_path / "out"
    folder.mkdir()
    (folder / ".notes.partial").write_text("someone else's")

    def names_after_a_write():
        with atomic_write(folder / "other.csv") as file:
            file.write(b"a")
        return {path.name for path in folder.iterdir()}

    command = [sys.executable, "-c", WRITER, folder / "lists.csv"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        assert len(names_after_a_write()) == 3
        writer.kill()
        writer.wait()
    assert names_after_a_write() == {"other.csv", ".notes.partial"}


class OnWindows(PureWindowsPath):
    def absolute(self):
        return self


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(
    ("path", "address"),
    [
        (r"\\server\share\my lab.db", "file:////server/share/my%20lab.db?mode=rw"),
        (r"C:\lab.db", "file:///C:/lab.db?mode=rw"),
    ],
)
def test_sqlite_s_address_never_has_a_host(path, address):
    assert sqlite_address(OnWindows(path), "rw") == address


def test_sqlite_opens_an_address_whose_path_has_two_slashes(tmp_path):
    address = sqlite_address(tmp_path / "a?#.db", "rwc").replace("file:///", "file:////")
    with closing(sqlite3.connect(address, uri=True)) as connection:
        connection.execute("CREATE TABLE made (id)")
    assert (tmp_path / "a?#.db").exists()


@pytest.mark.parametrize(
    "address",
    [
        "postgresql://me:top@secret@host/shop",
        "postgresql://me:top?secret@host/shop",
        "postgresql://host:5432/shop?password=top@secret",
        "postgresql://me@host?password=top@secret",
        "postgresql://host/shop?password=top;secret",
        "snowflake://host/shop?role=a&access_token=topsecret",
        "host=h password = 'top secret'",
        "Server=h;PWD={top secret}",
    ],
)
def test_no_part_of_a_password_is_repeated(address):
    shown = without_password(f"Got {address} twice.")
    assert "top" not in shown and "secret" not in shown and shown.endswith(" twice.")

"""A PostgreSQL server of the tests' own, in a temporary folder."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

PASSWORD = "hunter-2-secret"


def program(name):
    found = [shutil.which(name), *sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))[::-1]]
    if not any(found):
        pytest.fail(f"PostgreSQL's {name} is missing. Install PostgreSQL, or run make test.")
    return str(next(filter(None, found)))


@contextmanager
def reserved_port():
    """Nothing else can take it, and a connection to it is refused."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder


@contextmanager
def running_postgres():
    """Its address. It listens on a socket in its own folder, and asks for a password."""
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.
    with tempfile.TemporaryDirectory(prefix="lmf-pg-") as folder:

        def run(name, *arguments):
            command = [program(name), "-D", "data", *arguments]
            done = subprocess.run(command, cwd=folder, user=user, capture_output=True, text=True)
            assert done.returncode == 0, done.stdout + done.stderr

        Path(folder, "password").write_text(PASSWORD)
        if user:
            for path in (folder, Path(folder, "password")):
                shutil.chown(path, user)
        run(
            "initdb",
            "-U",
            "shop",
            "--pwfile=password",
            "-A",
            "scram-sha-256",
            "-E",
            "UTF8",
            "--no-locale",
            "--no-sync",
        )
        settings = f"-c listen_addresses='' -k {folder} -p 5432 -F"
        run("pg_ctl", "-l", "log", "-o", settings, "-w", "start")
        try:
            yield f"postgresql://shop:{PASSWORD}@/postgres?host={folder}&port=5432"
        finally:
            run("pg_ctl", "-m", "immediate", "-w", "stop")

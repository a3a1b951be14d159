"""`lmf app`: the dashboard."""

import os
import socket
import subprocess
import sys
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

import click

from lmf.cli.output import print_notices
from lmf.errors import InputError
from lmf.paths import APP_ROOT

LOOPBACK = ("127.0.0.1", "localhost", "::1")
EVERY_INTERFACE = ("0.0.0.0", "::")
NO_NAMES = (
    "Visitors from other machines will see a blank page. "
    "Add --allow-host with the name or address that they will type."
)
VISITOR_UPLOAD_MEGABYTES = 200


@click.command()
@click.option(
    "--port",
    type=click.IntRange(1, 65535),
    help="The port to listen on. Default: 8501, or the next free port.",
)
@click.option("--workspace", metavar="DIR", help="The folder that stores data and runs.")
@click.option("--shared", is_flag=True, help="Give each visitor a private workspace.")
@click.option(
    "--host",
    default=LOOPBACK[0],
    help="The address to listen on, so that other machines can connect. It needs --shared.",
)
@click.option(
    "--allow-host",
    multiple=True,
    metavar="NAME",
    help="A host name or IP address that visitors type to reach this server. You can repeat this "
    "option.",
)
@click.option(
    "--quota",
    type=click.IntRange(1),
    metavar="MB",
    help="The disk space that each visitor may use. It needs --shared. Default: 1,000.",
)
@click.option(
    "--remove-idle-after",
    type=click.IntRange(1),
    metavar="DAYS",
    help="Delete the workspace of a visitor who is away for this long. It needs --shared.",
)
@click.option(
    "--scheduler",
    metavar="ADDRESS",
    help="Run searches and grids on the Dask cluster with this scheduler.",
)
@click.option(
    "--model",
    "models",
    multiple=True,
    metavar="package.module:Class",
    help="Add your own model to the Compare page. You can repeat this option.",
)
def app(
    port: int | None,
    workspace: str | None,
    shared: bool,
    host: str,
    allow_host: tuple[str, ...],
    quota: int | None,
    remove_idle_after: int | None,
    scheduler: str | None,
    models: tuple[str, ...],
) -> None:
    """Open the dashboard."""
    from lmf.runtime.parallel import thread_count
    from lmf.workspace.visitors import Visitors
    from lmf.workspace.workspace import Workspace, default_root

    host, names = _host_name(host), [_host_name(name) for name in allow_host]
    if host not in LOOPBACK and not shared:
        raise InputError("--host would open your workspace to others. Add --shared.")
    if (quota or remove_idle_after) and not shared:
        raise InputError("--quota and --remove-idle-after apply to visitors. Add --shared.")
    _require_free(host, port or 0)
    if models:
        from lmf.models.importing import named_model

        for name in models:
            named_model(name)  # Report a wrong name now, before the server starts.
    root = Workspace(Path(workspace) if workspace else default_root()).root.resolve()
    for name, value in (("LMF_QUOTA_MB", quota), ("LMF_REMOVE_IDLE_DAYS", remove_idle_after)):
        if value:
            os.environ[name] = str(value)
    if shared:
        Visitors.from_environment(root).remove_idle()
    if scheduler:
        from lmf.cluster.client import connect

        connect(scheduler).close()
    os.environ.update(LMF_WORKSPACE=str(root), LMF_SHARED=str(int(shared)))
    os.environ.update(LMF_SCHEDULER=scheduler or "", LMF_MODELS=" ".join(models))
    flags = ["--server.address", host, *(["--server.port", str(port)] if port else [])]
    if host not in EVERY_INTERFACE:  # Streamlit would print an IPv6 address without brackets.
        flags += ["--browser.serverAddress", _in_address(host)]
    for name in (*LOOPBACK, host, *names):
        flags += ["--server.allowedHosts", name]
    for name in names:  # Behind a proxy that rewrites Host, only Origin holds the visitor's name.
        flags += ["--server.corsAllowedOrigins", f"http://{_in_address(name)}"]
    if host in EVERY_INTERFACE and not names:
        print_notices([NO_NAMES])
    if shared:
        flags += ["--server.maxUploadSize", str(VISITOR_UPLOAD_MEGABYTES)]
        # Every click has a thread. glibc would make eight heaps per core, which hold memory.
        os.environ.setdefault("MALLOC_ARENA_MAX", str(thread_count()))
    command = [sys.executable, "-m", "streamlit", "run", str(APP_ROOT / "app.py"), *flags]
    if os.name == "nt":  # There, exec would hand the prompt back while the server runs.
        sys.exit(subprocess.call(command))
    os.execv(sys.executable, command)


def _host_name(typed: str) -> str:
    """Remove the scheme, port and brackets from an address that was copied from a browser."""
    with suppress(ValueError):
        return str(ip_address(typed))
    with suppress(ValueError):
        if name := urlsplit(typed if "//" in typed else f"//{typed}").hostname:
            return name
    raise InputError(f"“{typed}” is not a host name or an IP address.")


def _in_address(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def _require_free(host: str, port: int) -> None:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        raise InputError(
            f"The server cannot listen on {_in_address(host)}:{port}: {error.strerror}."
        ) from error

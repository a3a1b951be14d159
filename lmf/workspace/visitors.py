"""The visitors of a shared server: a private workspace each, and the samples that all share."""

import hashlib
import os
import shutil
import threading
import time
from contextlib import suppress
from pathlib import Path

from lmf.data.calendar import DAY
from lmf.errors import InputError
from lmf.workspace.workspace import Workspace

QUOTA_MEGABYTES = 1000
SWEEP_SECONDS = 3600
_LEAVING = ".leaving"


def visitor_root(root: Path, token: str) -> Path:
    """Hashed, so that a token names no path, and a listing of the folder gives no token away."""
    return root / "visitors" / hashlib.sha256(token.encode()).hexdigest()[:32]


def note_visit(workspace: Workspace) -> None:
    with suppress(OSError):  # A visitor who has stored nothing has no folder.
        os.utime(workspace.root)


class Visitors:
    def __init__(
        self, root: Path, quota_megabytes: int = QUOTA_MEGABYTES, idle_days: int | None = None
    ) -> None:
        self.root, self.idle_days = root, idle_days
        self._quota = quota_megabytes * 10**6
        self._commons = Workspace(root / "samples", is_commons=True)

    @classmethod
    def from_environment(cls, root: Path) -> "Visitors":
        quota = _setting("LMF_QUOTA_MB") or QUOTA_MEGABYTES
        return cls(root, quota, _setting("LMF_REMOVE_IDLE_DAYS"))

    def workspace(self, token: str) -> Workspace:
        return Workspace(visitor_root(self.root, token), commons=self._commons, quota=self._quota)

    def remove_idle(self) -> None:
        """The folders that nobody has opened for `idle_days`, if that is set."""
        if self.idle_days is None:
            return
        for folder in list(self.root.glob("visitors/*")):
            with suppress(OSError):
                last = max(path.stat().st_mtime for path in (folder, *folder.iterdir()))
                if folder.suffix == _LEAVING or time.time() - last > self.idle_days * DAY:
                    # Renamed first, so that a visitor who returns now finds all of it or nothing.
                    shutil.rmtree(folder.replace(folder.with_suffix(_LEAVING)))

    def keep_removing_idle(self) -> None:
        """Now, and then every hour for as long as the process lives."""
        if self.idle_days is not None:
            self.remove_idle()
            timer = threading.Timer(SWEEP_SECONDS, self.keep_removing_idle)
            timer.daemon = True
            timer.start()


def _setting(name: str) -> int | None:
    text = os.environ.get(name)
    if text and not (text.isdecimal() and int(text)):
        raise InputError(f"{name} must be a whole number above 0, not {text}.")
    return int(text) if text else None

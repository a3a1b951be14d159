"""A file to read: one on disk, or the bytes of an upload."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from lmf.errors import InputError
from lmf.ingest import limits


@dataclass(frozen=True)
class Source:
    name: str
    """For messages only. It is never opened, and its extension decides nothing."""
    content: bytes | Path = field(repr=False)
    columns: Mapping[str, str] = field(default_factory=dict, compare=False)
    """A sample's own choice of columns, for the roles that the options leave open."""

    @classmethod
    def of(cls, path: str | os.PathLike[str]) -> "Source":
        path = Path(path)
        if os.path.isdir(path):  # noqa: PTH112  (Path.is_dir raises on a name that is too long)
            raise InputError(f"{path} is a folder. Name a file inside it.")
        if not os.access(path, os.F_OK):
            raise InputError(f"The file {path} does not exist.")
        if not os.access(path, os.R_OK):
            raise InputError(f"The file {path} cannot be read: permission is denied.")
        return cls(path.name, path)

    def read_bytes(self) -> bytes:
        if isinstance(self.content, bytes):
            content = self.content
        else:
            try:
                limits.check_bytes(self.content.stat().st_size)
                with self.content.open("rb") as file:
                    # A pipe states no size, so its reading stops just past the limit.
                    content = file.read(-1 if self.content.is_file() else limits.MAX_BYTES + 1)
            except OSError as error:
                raise InputError(f"{self.name} cannot be read: {error.strerror}.") from error
        limits.check_bytes(len(content))
        return content

"""What is read: a file on disk, a folder of Parquet files, or the bytes of an upload."""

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
        # Path.is_dir raises on a name that is too long.
        if os.path.isdir(path) and not parquet_parts(path):  # noqa: PTH112
            raise InputError(f"{path} is a folder with no Parquet files. Name a file inside it.")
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


def parquet_parts(folder: Path) -> list[Path]:
    """Its Parquet files, and those in subfolders named as partitions, such as year=2024."""
    found = []
    for path in sorted(folder.glob("[!._]*")):
        if path.is_dir():
            found += parquet_parts(path) if "=" in path.name else []
        elif path.suffix == ".parquet":
            found.append(path)
    return found

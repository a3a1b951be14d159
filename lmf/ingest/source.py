"""What is read: a file on disk, a folder of part files, or the bytes of uploads."""

import io
import os
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any, Protocol, TypeAlias, TypeGuard, runtime_checkable

from lmf.errors import InputError, Message
from lmf.ingest import limits

ADDRESS = re.compile(r"(?i)://|(password|pwd)\s*=|^[\w+]{2,}:/?[^\s/@]+@")
"""Text that may hold a database's password, and so is never repeated."""

PAPERWORK = re.compile(
    r"(?i)^(\.|~\$)|^(readme(?!.*\.csv).*|licen[cs]e|copying|changelog|thumbs\.db|desktop\.ini)(\.txt)?$"
    r"|^_(success|(common_)?metadata|(started|committed)_.*)$"
    r"|manifest(\.json)?$|\.(md|pdf|html?|png|jpe?g|crc)$"
)
PARTITION = re.compile(r"(?i)=|^([qhw]|fy)?\d")
"""The name of a subfolder such as year=2024, 2025-H1 or Q3."""
SEVERAL_UPLOADS = b"The parts of one table"
"""The comment of the zip archive that holds them."""


@dataclass(frozen=True)
class Source:
    name: str
    """For messages only. It is never opened, and its extension decides nothing."""
    content: bytes | Path = field(repr=False)
    columns: Mapping[str, str] = field(default_factory=dict, compare=False)
    """A sample's own choice of columns, for the roles that the options leave open."""

    @classmethod
    def of(cls, path: str | os.PathLike[str]) -> "Source":
        if ADDRESS.search(str(path)) and not os.path.exists(path):  # noqa: PTH110
            sentence = (
                "That is an address, and not a file. Only the main data can come from a database, "
                "and you must also give a query."
            )
            raise InputError(Message(sentence, "--query"))
        path = Path(path)
        is_folder = os.path.isdir(path)  # noqa: PTH112  (Path.is_dir raises on a long name)
        if is_folder:
            _require_outside_table(path)
        if is_folder and not parts_in(path):
            raise InputError(
                f"{path} is a folder with no data files. Give the path of a file, or of the "
                "subfolder that holds the data."
            )
        if not os.access(path, os.F_OK):
            raise InputError(f"The file {path} does not exist.")
        if not os.access(path, os.R_OK):
            raise InputError(f"The file {path} cannot be read: permission is denied.")
        return cls(path.name, path)

    @classmethod
    def joined(cls, uploads: Sequence["Source"]) -> "Source":
        """Several files of one table, to be read and stored as one."""
        uploads = sorted(uploads, key=lambda upload: in_order(upload.name))
        if len(uploads) == 1:
            return uploads[0]
        limits.check_bytes(sum(len(upload.read_bytes()) for upload in uploads))
        with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
            archive.comment = SEVERAL_UPLOADS
            for upload in uploads:
                name = upload.name
                while name in archive.NameToInfo:
                    name += " (again)"
                archive.writestr(zipfile.ZipInfo(name), upload.read_bytes())
        return cls(f"{uploads[0].name} and {len(uploads) - 1} more", content.getvalue())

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


@runtime_checkable
class Frame(Protocol):
    """A table in memory that offers Arrow's stream interface, as pandas and Polars do."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Readable: TypeAlias = Source | Frame


def is_table(given: object) -> TypeGuard[Frame]:
    """One column offers Arrow's stream interface too, but has a type of its own."""
    return isinstance(given, Frame) and not (
        hasattr(type(given), "dtype") or hasattr(type(given), "type")
    )


def as_argument(name: str) -> str:
    """What a command calls this source. It reads several uploads from a folder that holds them."""
    several = re.fullmatch(r".+ and (\d+) more", name)
    return f"folder-with-the-{int(several[1]) + 1}-files" if several else name


def in_order(name: str) -> str:
    """A key that sorts part-2 before part-10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)


def is_data(name: str) -> bool:
    """Not a file such as README, _SUCCESS or .part-0.crc."""
    return not PAPERWORK.search(PurePosixPath(name).name)


def require_no_table_log(names: Iterable[str]) -> None:
    if any(re.search(r"(^|/)(_delta_log|\.hoodie)(/|$)|\.metadata\.json$", n) for n in names):
        raise InputError(
            "These are the files of a Delta, Hudi or Iceberg table, and they include rows that "
            "were deleted. Export the table as plain Parquet."
        )


def _require_outside_table(folder: Path) -> None:
    """The log of such a table may be in any folder above its files."""
    for above in (folder := folder.resolve(), *folder.parents):
        logs = [above / "_delta_log", above / ".hoodie", *above.glob("metadata/*.metadata.json")]
        require_no_table_log(log.name for log in logs if os.access(log, os.F_OK))


def parts_in(folder: Path) -> list[Path]:
    return [path for path, is_part in contents_of(folder) if is_part]


def contents_of(folder: Path) -> Iterator[tuple[Path, bool]]:
    """Each file or skipped subfolder, and whether it is read. Only partitions are entered."""
    paths = sorted(folder.glob("*"), key=lambda path: in_order(path.name))
    require_no_table_log(path.name for path in paths)
    for path in paths:
        if path.is_dir() and PARTITION.search(path.name):
            yield from contents_of(path)
        else:
            yield path, path.is_file() and is_data(path.name)

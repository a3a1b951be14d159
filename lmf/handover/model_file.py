"""The model file: a zip of numpy arrays and one JSON document. Nothing in it is code."""

import io
import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import Any, BinaryIO

import numpy as np
from numpy.lib.format import read_array_header_1_0, read_magic
from scipy.sparse import csr_matrix, issparse

from lmf.errors import InputError, abridged
from lmf.models.base import Arrays

# Format 2 has a placement. A file for the home page needs only format 1, so it keeps that number.
KIND, FORMAT, HOME_FORMAT = "lmf-lab model", 2, 1
ABOUT = "about.json"
SPARSE_PARTS = ("data", "indices", "indptr")
# We compress nothing, but someone may have packed the file again.
MOST_GROWTH, ALWAYS_ALLOWED_BYTES = 10, 16_000_000
# Every array that loading may read, with the meaning of its axes.
SPARSE = dict.fromkeys(("history", "histories", "own_rows", "repeats"), ("users", "items")) | {
    "similarity": ("items", "items"),
    "baskets": ("baskets", "items"),
}
SHAPES: dict[str, tuple[str, ...]] = {
    **SPARSE,
    **dict.fromkeys(("fallback", "item_bias", "item_scores", "trend"), ("items",)),
    **dict.fromkeys(("bestsellers", "diagonal"), ("items",)),
    **dict.fromkeys(("list_items", "list_scores"), ("users", "places")),
    **dict.fromkeys(("alpha", "mean_user_pairs", "n_items"), ()),
    "blocked": ("blocked items",),
    "user_bias": ("users",),
    "user_factors": ("users", "factors"),
    **dict.fromkeys(("item_factors", "item_queries"), ("items", "factors")),
    "inverse": ("fewer", "fewer"),
}
# The endings of the arrays that hold positions or counts.
WHOLE = ("fallback", "blocked", "_items", "_indices", "_indptr")
WHOLE_TYPES = (np.int32, np.int64)
NUMBER_TYPES = (*WHOLE_TYPES, np.float32, np.float64)


def write_model_file(file: BinaryIO, about: dict[str, Any], arrays: Arrays) -> None:
    """A CSR matrix becomes NAME_data, NAME_indices and NAME_indptr, and its shape goes in JSON."""
    sparse = {name: value for name, value in arrays.items() if issparse(value)}
    plain = {name: value for name, value in arrays.items() if name not in sparse}
    for name, matrix in sparse.items():
        plain |= {f"{name}_{part}": getattr(matrix, part) for part in SPARSE_PARTS}
    shapes = {name: list(map(int, matrix.shape)) for name, matrix in sparse.items()}
    number = FORMAT if "placement" in about else HOME_FORMAT
    document = {"kind": KIND, "format": number, "sparse": shapes, **about}
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(ABOUT), json.dumps(document))
        for name, values in plain.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, values, allow_pickle=False)


@contextmanager
def open_model_file(path: Path) -> Iterator["Members"]:
    """Any error inside the block is reported as a damaged file."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"The model file {path} cannot be read: {error.strerror}.") from error
    with file, _checking(path), zipfile.ZipFile(file) as archive:
        members = Members(archive, path)
        if members.about["kind"] != KIND:
            raise ValueError("It is another kind of file.")
        if (number := members.about["format"]) > FORMAT:
            raise newer(path, f"has format {abridged(number)}, and this one reads up to {FORMAT}")
        yield members


class Members(Mapping[str, Any]):
    """The file's arrays. Each is read only when it is asked for, and must have its own shape."""

    def __init__(self, archive: zipfile.ZipFile, path: Path) -> None:
        self._archive, self._path = archive, path
        self._bytes_left = max(MOST_GROWTH * path.stat().st_size, ALWAYS_ALLOWED_BYTES)
        self.about = json.loads(self._read(ABOUT))
        users, items = len(self.about["user_ids"]), len(self.about["item_ids"])
        # Any other length is set by the first array that has it.
        self.lengths = {"items": items}
        if "placement" not in self.about:
            self.lengths |= {"users": users, "fewer": min(users, items)}

    def __iter__(self) -> Iterator[str]:
        stored = {name.removesuffix(".npy") for name in self._archive.namelist()}
        return (name for name in SHAPES if name in stored or name in self.about["sparse"])

    def __len__(self) -> int:
        return len(list(iter(self)))

    def __getitem__(self, name: str) -> Any:
        if name not in iter(self):
            raise KeyError(name)
        found = self._matrix(name) if name in SPARSE else self._array(name)
        for axis, length in zip(SHAPES[name], found.shape, strict=True):
            if self.lengths.setdefault(axis, length) != length:
                raise ValueError(f"{name} has the wrong number of {axis}.")
        return found

    def _matrix(self, name: str) -> csr_matrix:
        data, indices, indptr = (self._array(f"{name}_{part}") for part in SPARSE_PARTS)
        matrix = csr_matrix((data, indices, indptr), tuple(self.about["sparse"][name]))
        matrix.check_format()  # Compiled code trusts the indices.
        if (np.diff(indptr) < 0).any():  # scipy skips this for an empty matrix.
            raise ValueError(f"The rows of {name} overlap.")
        return matrix

    def _array(self, name: str) -> np.ndarray:
        # Read whole, so that the zip's checksum is tested before the array's header is trusted.
        content = self._read(f"{name}.npy")
        read_magic(header := io.BytesIO(content))
        shape, by_columns, dtype = read_array_header_1_0(header)
        if dtype not in (WHOLE_TYPES if name.endswith(WHOLE) else NUMBER_TYPES):
            raise ValueError(f"{name} has the wrong type.")
        values = np.frombuffer(content, dtype, offset=header.tell()).copy()
        if name != "list_scores" and not np.isfinite(values).all():  # Short lists are padded.
            raise ValueError(f"{name} is not finite.")
        return values.reshape(shape, order="F" if by_columns else "C")

    def _read(self, name: str) -> bytes:
        member = self._archive.getinfo(name)
        self._bytes_left -= member.file_size
        if self._bytes_left < 0:
            raise RefusedFile(
                f"{self._path.name} would unpack to over {MOST_GROWTH} times its size, which is "
                "the limit for a model file. Save the model again."
            )
        # With other methods, zipfile may unpack more than it is asked for.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError(f"{name} is compressed in an unusual way.")
        with self._archive.open(member) as file:
            return file.read(member.file_size + 1)


class RefusedFile(InputError):
    """A file that may be whole, but that this release cannot read."""


def newer(path: Path, reason: str) -> RefusedFile:
    return RefusedFile(f"{path.name} comes from a newer LMF Lab: it {reason}. Upgrade LMF Lab.")


@contextmanager
def _checking(path: Path) -> Iterator[None]:
    try:
        yield
    except RefusedFile:
        raise
    except (
        *(OSError, EOFError, ValueError, LookupError, TypeError, AttributeError, RuntimeError),
        *(ArithmeticError, TokenError, zipfile.BadZipFile, zlib.error),
    ) as error:
        raise InputError(
            f"{path.name} is damaged, or it is not a model file of LMF Lab. Save the model again."
        ) from error

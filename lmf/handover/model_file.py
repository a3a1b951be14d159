"""The model file: a zip of numpy arrays and one JSON document. Nothing in it is code."""

import io
import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from scipy.sparse import csr_matrix, issparse

from lmf.errors import InputError
from lmf.models.base import Arrays

KIND, FORMAT = "lmf-lab model", 1
ABOUT = "about.json"
SPARSE_PARTS = ("data", "indices", "indptr")


def write_model_file(file: BinaryIO, about: dict[str, Any], arrays: Arrays) -> None:
    """A CSR matrix becomes NAME_data, NAME_indices and NAME_indptr, and its shape goes in JSON."""
    sparse = {name: value for name, value in arrays.items() if issparse(value)}
    plain = {name: value for name, value in arrays.items() if name not in sparse}
    for name, matrix in sparse.items():
        plain |= {f"{name}_{part}": getattr(matrix, part) for part in SPARSE_PARTS}
    shapes = {name: list(map(int, matrix.shape)) for name, matrix in sparse.items()}
    document = {"kind": KIND, "format": FORMAT, "sparse": shapes, **about}
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(ABOUT), json.dumps(document))
        for name, values in plain.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, values, allow_pickle=False)


def read_model_file(path: Path) -> tuple[dict[str, Any], Arrays]:
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"The model file {path} cannot be read: {error.strerror}.") from error
    with file, checking(path), zipfile.ZipFile(file) as archive:
        about = json.loads(archive.read(ABOUT))
        if about["kind"] != KIND:
            raise ValueError(about["kind"])
        if about["format"] > FORMAT:
            raise newer(path, f"has format {about['format']}, and this one reads up to {FORMAT}")
        arrays = {
            # Read whole, so that the zip's checksum is tested before the array's header is trusted.
            name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
            for name in archive.namelist()
            if name != ABOUT
        }
        for name, shape in about["sparse"].items():
            parts = tuple(arrays.pop(f"{name}_{part}") for part in SPARSE_PARTS)
            arrays[name] = csr_matrix(parts, tuple(shape))
            arrays[name].check_format()  # Compiled code trusts the indices.
        return about, arrays


class NewerFile(InputError):
    """A valid file that only a later release can read."""


def newer(path: Path, reason: str) -> NewerFile:
    return NewerFile(f"{path.name} comes from a newer LMF Lab: it {reason}. Upgrade LMF Lab.")


@contextmanager
def checking(path: Path) -> Iterator[None]:
    """Report any error inside this block as a damaged file."""
    try:
        yield
    except NewerFile:
        raise
    except (
        *(OSError, EOFError, ValueError, LookupError, TypeError, AttributeError, RuntimeError),
        *(zipfile.BadZipFile, zlib.error),
    ) as error:
        raise InputError(
            f"{path.name} is damaged, or it is not a model file of LMF Lab. Save the model again."
        ) from error

"""A digest of the code behind a user's model, so that results of older code are never reused."""

import ast
import hashlib
import importlib.util
import inspect
import site
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path


def code_digest(modules: Iterable[str]) -> str:
    """It covers these modules, all that they import, and which packages are installed."""
    installed = [Path(folder) for folder in (*site.getsitepackages(), site.getusersitepackages())]
    # A package's RECORD holds a hash of each of its files.
    contents = {_read(record) for folder in installed for record in folder.glob("*-info/RECORD")}
    given = {module.partition(".")[0] for module in modules}
    waiting, seen = set(given), {"lmf"}
    while waiting := waiting - seen:
        seen.add(name := waiting.pop())
        for place in _places_of(name):
            if name not in given and any(map(place.is_relative_to, installed)):
                continue
            for file in _code_in(place):
                source = _read(file)
                contents.add(str(file.relative_to(place.parent)).encode() + source)
                if not any(map(file.is_relative_to, installed)):
                    waiting.update(_imported_by(file, source))
    return hashlib.sha256(b"".join(sorted(contents))).hexdigest()


def _places_of(name: str) -> list[Path]:
    """A top-level module's file, or a package's folders. Finding them runs no code."""
    try:
        spec = importlib.util.find_spec(name)
    except (ImportError, ValueError):
        return []
    if spec is None or not (spec.has_location or spec.submodule_search_locations):
        return []
    places = [Path(place) for place in spec.submodule_search_locations or [str(spec.origin)]]
    # A user's module may have the name of a standard one.
    is_standard = name in sys.stdlib_module_names and places[0].is_relative_to(sys.base_prefix)
    return [] if is_standard else places


def _code_in(place: Path) -> list[Path]:
    files = place.rglob("*") if place.is_dir() else [place]
    return [file for file in files if file.suffix != ".pyc" and inspect.getmodulename(file)]


@lru_cache(maxsize=256)
def _imports_in(source: bytes) -> set[str]:
    """Top-level names, including those that a function imports only when it is called."""
    names: set[str] = set()
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                names.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                names.add(node.module)
    return {name.partition(".")[0] for name in names}


def _imported_by(file: Path, source: bytes) -> set[str]:
    """A file that computes a module's name could import any of its neighbours."""
    computes = b"import_module" in source or b"__import__" in source
    neighbours = {other.stem for other in file.parent.glob("*.py")} if computes else set()
    return _imports_in(source) | set(filter(str.isidentifier, neighbours))


def _read(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError:
        return b""

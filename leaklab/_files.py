"""Files: input read within a limit, and output written whole and never over another unasked."""

import contextlib
import os
import secrets
from collections.abc import Iterator
from pathlib import Path

from leaklab.errors import InputError, LeaklabError, StoreError


def read_bounded(
    path: Path, max_bytes: int, kind: str, failure: type[LeaklabError] = InputError
) -> bytes:
    """The whole file, unless it is too large for a ``kind``, such as ``"a baseline"``."""
    try:
        with path.open("rb") as file:
            content = file.read(max_bytes + 1)
    except OSError as error:
        raise failure(f"cannot read {path}: {error.strerror}") from error
    if len(content) > max_bytes:
        raise failure(f"{path} is over the limit of {max_bytes >> 20} MB for {kind}")
    return content


def check_output(path: str | os.PathLike[str], *, overwrite: bool) -> Path:
    """Refuses, before any work is done, a path that cannot or must not be written."""
    path = Path(path)
    if path.is_dir():
        raise StoreError(f"{path} is a folder; name a file")
    if os.path.lexists(path) and not overwrite:
        raise StoreError(f"{path} already exists; choose another name or pass --overwrite")
    if not path.parent.is_dir():
        raise StoreError(f"cannot write {path}: the folder {path.parent} does not exist")
    return path


def make_folder(path: str | os.PathLike[str]) -> Path:
    """Creates a folder and its parents, unless it exists."""
    path = Path(path)
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StoreError(f"cannot create the folder {path}: {error.strerror}") from error
    return path


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str], *, overwrite: bool) -> Iterator[Path]:
    """Yields a temporary path beside ``path``, which takes its name if the block succeeds."""
    path = check_output(path, overwrite=overwrite)
    temporary = path.with_name(f".{path.name[:100]}.{secrets.token_hex(4)}.partial")
    try:
        yield temporary
        check_output(path, overwrite=overwrite)
        temporary.replace(path)
    except OSError as error:
        raise StoreError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        with contextlib.suppress(OSError):
            temporary.unlink()

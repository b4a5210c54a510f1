"""Source files, however an editor saved them, and what they are called in results."""

from __future__ import annotations

import codecs
from pathlib import Path

from leaklab._files import read_bounded
from leaklab.errors import BuildError

_PACKAGE = Path(__file__).resolve().parents[1]


def read_source(path: Path, max_bytes: int = 64 << 20) -> bytes:
    """The file as the tools take it: eight-bit text with plain line ends."""
    raw = read_bounded(path, max_bytes, "a source", BuildError)
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raw = raw.decode("utf-16", errors="replace").encode()
    raw = raw.removeprefix(codecs.BOM_UTF8).removesuffix(b"\x1a")
    return raw.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def shown_path(path: Path, folder: Path) -> str:
    """``path`` from the package's name on if it is built in, or else from a target's ``folder``."""
    base = _PACKAGE.parent if path.is_relative_to(_PACKAGE) else folder
    return (path.relative_to(base) if path.is_relative_to(base) else path).as_posix()

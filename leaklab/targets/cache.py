"""The folder in which builds are kept between runs."""

from __future__ import annotations

import contextlib
import hashlib
import os
from collections.abc import Callable
from pathlib import Path

from leaklab._files import make_folder, replacing
from leaklab._version import VERSION
from leaklab.errors import InputError, StoreError


def cache_folder() -> Path:
    """``LEAKLAB_CACHE``, or ``leaklab`` in the user's cache folder."""
    if chosen := os.environ.get("LEAKLAB_CACHE"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "leaklab")


def cached(kind: str, key: str, make: Callable[[], bytes]) -> bytes:
    """What ``make`` gives, kept under ``key``. A damaged entry is made again."""
    entry = cache_folder() / kind / _digest(repr((VERSION, key)).encode()).hex()
    with contextlib.suppress(OSError):
        stored = entry.read_bytes()
        if stored[:32] == _digest(stored[32:]):
            return stored[32:]
    made = make()
    with contextlib.suppress(OSError, StoreError, InputError):  # it is only slower without
        _keep(entry, _digest(made) + made)
    return made


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()


def _keep(entry: Path, content: bytes) -> None:
    make_folder(entry.parent)
    with replacing(entry, overwrite=True) as temporary:
        temporary.write_bytes(content)

"""Starts a user's own target from a small example."""

from __future__ import annotations

import os
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from leaklab._files import make_folder, replacing
from leaklab._results import Result
from leaklab.errors import InputError, StoreError, unknown

_TEMPLATES = {
    kind: Path(__file__).parent / kind / "template" for kind in ("firmware", "rtl", "tag8")
}
_MODEL = _TEMPLATES["firmware"] / "model.py"
_ABOUT = {
    "target.toml": "what to build, how to run it, and what is secret",
    "cipher.c": "a small function that leaks",
    "sbox.h": "its table",
    "cipher.v": "a small core that leaks",
    "cipher.asm": "a small program that leaks",
    "model.py": "the same function in Python, to check every output",
}


@dataclass(frozen=True)
class Scaffold(Result):
    """A new target. Its ``folder`` stands wherever a target's name does."""

    folder: Path
    files: tuple[Path, ...]

    def _fields(self) -> Mapping[str, Any]:
        return vars(self)

    def _summary(self) -> str:
        text = str(self.folder)
        name = shlex.quote(f"./{text}" if text.startswith("-") else text)
        return "\n".join(
            [
                f"Started a target in {self.folder}:",
                *(f"  {file.name:<12} {_ABOUT[file.name]}" for file in self.files),
                "",
                "Try it, and then put your own code in its place:",
                f"  leaklab run {name} key=00112233 input=01234567",
                f"  leaklab tvla {name}",
                f"  leaklab cost {name}",
            ]
        )


def scaffold(folder: str | os.PathLike[str], kind: str = "firmware") -> Scaffold:
    """Writes a ``firmware``, ``rtl`` or ``tag8`` example into ``folder``, replacing no file."""
    if not os.fspath(folder):
        raise InputError("name a folder for the new target, or . for the current one")
    if kind not in _TEMPLATES:
        raise unknown("kind of target", kind, _TEMPLATES)
    template = _TEMPLATES[kind]
    originals = [*(template / name for name in _ABOUT if name != _MODEL.name), _MODEL]
    originals = [path for path in originals if path.exists()]
    files = tuple(Path(folder, path.name) for path in originals)
    for file in files:
        if os.path.lexists(file):
            raise StoreError(f"{file} already exists; choose another folder")
    make_folder(folder)
    for file, original in zip(files, originals, strict=True):
        with replacing(file, overwrite=False) as temporary:
            temporary.write_bytes(original.read_bytes())
    return Scaffold(Path(folder), files)

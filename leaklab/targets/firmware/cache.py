"""Keeps builds between runs. An entry counts only while every file that went in is unchanged."""

from __future__ import annotations

import contextlib
import hashlib
import json
import re
import tempfile
from pathlib import Path

from leaklab._files import make_folder, replacing
from leaklab._version import VERSION
from leaklab.errors import StoreError
from leaklab.targets.cache import cache_folder
from leaklab.targets.firmware import toolchain
from leaklab.targets.firmware.image import Firmware


def cached_build(recipe: toolchain.Recipe) -> Firmware:
    """The firmware that ``recipe`` makes."""
    tools = toolchain.toolchain(recipe.compiler)
    # A new header can shadow an old one without changing any file that the last build read.
    headers = [sorted(folder.glob("*.h")) for folder in (recipe.folder, *recipe.include)]
    key = _digest(
        repr((VERSION, recipe, recipe.code_flags(), tools, headers)).encode(errors="replace")
    )
    entry = cache_folder() / "firmware" / key
    elf = _look_up(entry)
    if elf is None:
        with tempfile.TemporaryDirectory(prefix="leaklab-") as work:
            started = Path(work).stat().st_mtime_ns
            elf, used = toolchain.build(recipe, Path(work))
        with contextlib.suppress(OSError, StoreError):  # without a cache, builds are only slower
            _keep(entry, elf, used, started)
    provenance = {"compiler": tools.version, "flags": " ".join(recipe.code_flags())}
    name, folders = f"the build of {recipe.roots[0]!r}", (recipe.folder, toolchain.PACKAGE_PARENT)
    return Firmware(elf, name=name, provenance=provenance, folders=folders)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _look_up(entry: Path) -> bytes | None:
    try:
        header, _, elf = entry.read_bytes().partition(b"\n")
        elf_digest, files = json.loads(header)
        fresh = all(_digest(Path(name).read_bytes()) == digest for name, digest in files)
    except (OSError, ValueError, TypeError):
        return None
    return elf if fresh and _digest(elf) == elf_digest else None


def _keep(entry: Path, elf: bytes, used: list[Path], started: int) -> None:
    contents = {str(path): path.read_bytes() for path in used}
    # A file that was saved during the build may not be the one that was compiled.
    if any(path.stat().st_mtime_ns > started for path in used):
        return
    # Compilers do not list what the assembler itself includes.
    if any(re.search(rb"\.(incbin|include)\b", text) for text in contents.values()):
        return
    header = json.dumps([_digest(elf), [(name, _digest(text)) for name, text in contents.items()]])
    make_folder(entry.parent)
    with replacing(entry, overwrite=True) as temporary:
        temporary.write_bytes(header.encode() + b"\n" + elf)

"""Runs a compiler, a synthesiser or another outside tool, for a bounded time."""

from __future__ import annotations

import subprocess
from collections.abc import Sequence
from pathlib import Path

from leaklab.errors import BuildError


def run_tool(
    name: str, command: Sequence[str], folder: str | Path | None, seconds: int
) -> subprocess.CompletedProcess[str]:
    """What ``command`` printed, whatever its exit status. ``name`` is for messages."""
    try:
        return subprocess.run(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=seconds,
        )
    except subprocess.TimeoutExpired as error:
        raise BuildError(
            f"{name} did not finish in {seconds:,} s; look for a loop or a macro that never ends"
        ) from error
    except OSError as error:
        raise BuildError(f"cannot run {name}, {command[0]}: {error.strerror}") from error

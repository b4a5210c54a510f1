"""Compiling a design with Icarus Verilog, and talking to a simulator that stays alive."""

from __future__ import annotations

import collections
import contextlib
import functools
import importlib.metadata
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import weakref
from pathlib import Path
from typing import Any, NamedTuple

from leaklab.errors import BuildError
from leaklab.targets.cache import cached
from leaklab.targets.rtl.design import Staged
from leaklab.targets.tools import run_tool

#: What starts the driver's replies, among whatever the design and cocotb print.
REPLY = b"\x02leaklab\x02"

_DRIVER = "leaklab.captures.cosim.driver"
_COMPILE_SECONDS = 600
_MOST_LINE_BYTES = 64 << 20
#: Settings of a user's own cocotb runs, which must not reach ours.
_FOREIGN = re.compile(r"(COCOTB|GPI|PYGPI)_.*|MODULE|TESTCASE|TOPLEVEL(_LANG)?|COVERAGE")


class Tools(NamedTuple):
    """Icarus's two programs, and the versions of Icarus and cocotb."""

    compiler: str
    runtime: str
    version: str


class EndedError(Exception):
    """The simulator has gone. Its argument is the last lines that it printed."""


def find_tools() -> Tools:
    """The Icarus on the PATH, given that cocotb 2.1 is installed."""
    compiler, runtime = shutil.which("iverilog"), shutil.which("vvp")
    if not compiler or not runtime:
        raise BuildError(
            "the cocotb bench needs Icarus Verilog: run 'apt install iverilog' or "
            "'brew install icarus-verilog', or use --bench netlist"
        )
    try:
        cocotb = importlib.metadata.version("cocotb")
    except importlib.metadata.PackageNotFoundError:
        cocotb = ""
    if not re.match(r"2\.[1-9]", cocotb):
        raise BuildError("the cocotb bench needs cocotb 2.1: run pip install 'cocotb>=2.1,<3'")
    return Tools(compiler, runtime, f"{_version(compiler)}, cocotb {cocotb}")


@functools.cache
def _version(compiler: str) -> str:
    return _call([compiler, "-V"]).stdout.partition("\n")[0].partition(" (")[0]


def _call(command: list[str], folder: str | None = None) -> subprocess.CompletedProcess[str]:
    return run_tool("Icarus Verilog", command, folder, _COMPILE_SECONDS)


def compiled(staged: Staged, tools: Tools) -> bytes:
    """The design as a program for ``vvp``, from the cache if none of its files has changed."""
    design = staged.design
    # Words such as "bit" are names in Verilog, yet a .v file's checks may be in SystemVerilog.
    languages = ["-g2005"] * (not any(name.endswith(".sv") for name in staged.sources)) + ["-g2012"]
    options = ["-s", design.top, "-o", "core.vvp", "-c", "options"]
    options += [f"-P{design.top}.{name}={value}" for name, value in design.parameters]

    def make() -> bytes:
        with tempfile.TemporaryDirectory(prefix="leaklab-") as folder:
            staged.write(Path(folder))
            Path(folder, "options").write_text("+timescale+1ns/1ps\n")
            for language in languages:
                done = _call([tools.compiler, language, *options, *staged.sources], folder)
                if not done.returncode:
                    return Path(folder, "core.vvp").read_bytes()
        lines = [line for line in done.stderr.splitlines() if "warning" not in line]
        why = staged.reworded(lines[0].strip()) if lines else f"status {done.returncode}"
        raise BuildError(f"Icarus cannot compile the design: {why}; try --bench netlist")

    return cached("icarus", repr((staged.digest, options, tools)), make)


@functools.cache
def _embedding() -> tuple[str, dict[str, str]]:
    """cocotb's plug-in for Icarus, and the variables with which it finds this Python."""
    import find_libpython
    from cocotb_tools import config

    library = os.environ.get("LIBPYTHON_LOC") or find_libpython.find_libpython()
    if not library:
        raise BuildError(
            "cocotb needs Python as a shared library: run 'apt install libpython3-dev', "
            "or set LIBPYTHON_LOC"
        )
    users = f"{library};{config.pygpi_entry_point()}"
    variables = {"GPI_USERS": users, "PYGPI_PYTHON_BIN": sys.executable}
    return str(config.lib_name_path("vpi", "icarus")), variables


class Simulator:
    """One ``vvp`` process. It ends with this object, or when it finds that its input has closed."""

    def __init__(self, tools: Tools, top: str, folder: Path, module: str = _DRIVER) -> None:
        plug_in, variables = _embedding()
        environment = {k: v for k, v in os.environ.items() if not _FOREIGN.fullmatch(k)} | variables
        package = str(Path(__file__).resolve().parents[3])
        environment |= {
            "PYTHONPATH": os.pathsep.join(str(Path(p).absolute()) for p in (*sys.path, package)),
            "COCOTB_TOPLEVEL": top,
            "COCOTB_TEST_MODULES": module,
            "COCOTB_LOG_LEVEL": "WARNING",
            "COCOTB_ANSI_OUTPUT": "0",
            "COCOTB_REWRITE_ASSERTION_FILES": "",
            "OPENBLAS_NUM_THREADS": "1",
        }
        try:
            self._process = subprocess.Popen(
                [tools.runtime, "-n", "-m", plug_in, "core.vvp", "-none"],
                cwd=folder,
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                # Ctrl-C and Ctrl-Z are for leaklab, which ends its simulators itself.
                start_new_session=True,
            )
        except OSError as error:
            raise BuildError(f"Icarus Verilog does not run: {error}") from error
        self.close = weakref.finalize(self, _end, self._process)

    def ask(self, request: Any) -> dict[str, Any]:
        """The driver's reply to ``request``."""
        requests, replies = self._process.stdin, self._process.stdout
        assert requests is not None and replies is not None
        with contextlib.suppress(OSError):  # what it printed says more than a broken pipe
            requests.write(json.dumps(request).encode() + b"\n")
            requests.flush()
        printed: collections.deque[str] = collections.deque(maxlen=200)
        while line := replies.readline(_MOST_LINE_BYTES):
            if REPLY in line and line.endswith(b"\n"):
                return dict(json.loads(line.partition(REPLY)[2]))
            printed.append(line[:300].decode(errors="replace").strip())
        raise EndedError(list(filter(None, printed)))

    def interrupt(self) -> None:
        """Makes a waiting :meth:`ask` fail."""
        self._process.kill()


def _end(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.wait()
    for pipe in (process.stdin, process.stdout):
        with contextlib.suppress(OSError):
            assert pipe is not None
            pipe.close()

"""Drives the two cross-compilers."""

from __future__ import annotations

import functools
import importlib.metadata
import importlib.util
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from leaklab import countermeasures
from leaklab._runtime import thread_count
from leaklab.errors import BuildError
from leaklab.targets.tools import run_tool

COMPILERS = ("zig", "gcc")
CORES = ("cortex-m4", "cortex-m0")
LEVELS = ("0", "1", "2", "3", "s", "z")
TIMEOUT_SECONDS = 300

RUNTIME = Path(__file__).resolve().parent / "runtime"
LINKER_SCRIPT = RUNTIME / "simulation.ld"
#: The folder that holds the package. Debug information names the package's files from here.
PACKAGE_PARENT = RUNTIME.parents[3]

_COMMON_FLAGS = (
    "-mthumb -mfloat-abi=soft -ffreestanding -fomit-frame-pointer -ffunction-sections "
    "-fdata-sections -fno-unwind-tables -g -gdwarf-4"
)


@dataclass(frozen=True)
class Startup:
    """What makes firmware boot on a chip. It brings its own trigger and memory map."""

    sources: tuple[Path, ...]
    #: The text of an assembly file, and of the linker script.
    tables: str
    script: str
    entry: str


@dataclass(frozen=True)
class Recipe:
    """Everything that decides a build, apart from the content of its files."""

    folder: Path
    sources: tuple[Path, ...]
    include: tuple[Path, ...] = ()
    defines: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    compiler: str = COMPILERS[0]
    level: str = "s"
    core: str = CORES[0]
    #: The symbols to keep; whatever they do not reach is dropped.
    roots: tuple[str, ...] = ()
    startup: Startup | None = None

    def code_flags(self) -> list[str]:
        """The flags that shape the code, free of paths."""
        defines = [f"-D{define}" for define in self.defines]
        level = "s" if (self.compiler, self.level) == ("gcc", "z") else self.level
        return [f"-mcpu={self.core}", f"-O{level}", *_COMMON_FLAGS.split(), *defines, *self.flags]


@dataclass(frozen=True)
class Toolchain:
    """The commands of one compiler."""

    version: str
    compile: tuple[str, ...]
    link: tuple[str, ...]
    libraries: tuple[str, ...]
    runtime: tuple[str, ...]


@functools.cache
def toolchain(compiler: str) -> Toolchain:
    """Finds a compiler, or says how to get it."""
    if compiler == "gcc":
        gcc = shutil.which("arm-none-eabi-gcc")
        if gcc is None:
            raise BuildError(
                "compiler=gcc needs arm-none-eabi-gcc on the PATH; install it with "
                "'apt install gcc-arm-none-eabi' or 'brew install arm-none-eabi-gcc'"
            )
        version = _call([gcc, "-dumpversion"], RUNTIME).strip()
        link = (
            gcc,
            "-nostdlib",
            "-mthumb",
            "-mfloat-abi=soft",
            "-mcpu={core}",
            "-Wl,--gc-sections",
        )
        return Toolchain(f"gcc {version}", (gcc,), link, ("-lgcc",), ("string.c",))
    spec = importlib.util.find_spec("ziglang")
    folder = Path(spec.origin).parent if spec and spec.origin else None
    zig = shutil.which("zig", path=folder) if folder else None
    if folder is None or zig is None:
        raise BuildError("the ziglang package is missing; install it with 'pip install ziglang'")
    # Zig's own `cc` rewrites optimisation levels and adds a sanitizer, so call its Clang directly.
    clang = (zig, "clang", "--target=arm-none-eabi", "-nostdinc", f"-isystem{folder}/lib/include")
    version = f"zig {importlib.metadata.version('ziglang')}"
    runtime = ("string.c", "arithmetic.c")
    return Toolchain(version, clang, (zig, "ld.lld", "--gc-sections"), (), runtime)


def build(recipe: Recipe, work: Path) -> tuple[bytes, list[Path]]:
    """Compiles and links in the folder ``work``. Returns the ELF and every file that went in."""
    tools = toolchain(recipe.compiler)
    include = [recipe.folder, *recipe.include, countermeasures.FIRMWARE.resolve(), RUNTIME]
    paths = [f"-I{folder}" for folder in include]
    # Paths in the debug information are relative, so a build is the same wherever it is made.
    # The option cannot express a folder with "=" in its path, so that one stays as it is.
    if not recipe.folder.is_relative_to(PACKAGE_PARENT / "leaklab") and "=" not in str(
        recipe.folder
    ):
        paths.append(f"-ffile-prefix-map={recipe.folder}=.")
    paths.append(f"-ffile-prefix-map={PACKAGE_PARENT / 'leaklab'}=leaklab")
    # GCC hands only this spelling on to its assembler.
    paths += [
        path.replace("-ffile-", "-fdebug-", 1) for path in paths if path.startswith("-ffile-")
    ]
    # The runtime is always small code, and must not be turned into calls of itself.
    runtime = Recipe(RUNTIME, (), core=recipe.core, flags=("-fno-builtin",))
    units = [(source, recipe) for source in recipe.sources]
    startup, script, entry = recipe.startup, LINKER_SCRIPT, recipe.roots[0]
    units += [(path, runtime) for path in (startup.sources if startup else [RUNTIME / "trigger.S"])]
    units += [(RUNTIME / name, runtime) for name in tools.runtime]
    used = {LINKER_SCRIPT, *(source for source, _ in units)}
    if startup:
        script, entry = work / "board.ld", startup.entry
        script.write_text(startup.script)
        (work / "tables.s").write_text(startup.tables)
        units.append((work / "tables.s", Recipe(work, (), core=recipe.core, flags=("-g0",))))

    def compile_unit(index: int) -> str:
        source, settings = units[index]
        product = str(work / f"{index}.o")
        listing = ["-MD", "-MF", str(work / f"{index}.d")] if source.suffix != ".s" else []
        command = [*tools.compile, *settings.code_flags(), *paths, *listing]
        _call([*command, "-c", str(source), "-o", product], recipe.folder)
        return product

    with ThreadPoolExecutor(thread_count(None)) as pool:
        objects = list(pool.map(compile_unit, range(len(units))))
    elf = work / "firmware.elf"
    command = [word.replace("{core}", recipe.core) for word in tools.link]
    command += ["-T", str(script), "-e", entry, "-o", str(elf)]
    command += [word for root in recipe.roots for word in ("-u", root)]
    _call([*command, *objects, *tools.libraries], recipe.folder)
    for listing in work.glob("*.d"):
        used.update(recipe.folder / name for name in _dependencies(listing))
    return elf.read_bytes(), sorted(used)


def _dependencies(listing: Path) -> list[str]:
    """The prerequisites in a Make rule."""
    rule = listing.read_text(errors="surrogateescape").replace("\\\n", " ").partition(": ")[2]
    names = re.findall(r"(?:\\[ #]|\S)+", rule)
    return [re.sub(r"\\([ #])", r"\1", name).replace("$$", "$") for name in names]


def _call(command: list[str], folder: Path) -> str:
    done = run_tool("the compiler", command, folder, TIMEOUT_SECONDS)
    if done.returncode != 0:
        raise BuildError(_explain(done.stderr))
    return done.stdout


def _explain(output: str) -> str:
    """The first error of a compiler or linker, as one line that names its place."""
    if missing := re.search(r"undefined (?:symbol: |reference to [`'])([\w$.]+)", output):
        place = re.search(r"referenced by (\S+:\d+)|^(\S+:\d+): undefined", output, re.MULTILINE)
        where = f" at {place[1] or place[2]}" if place else ""
        remedy = "add the file that defines it to sources"
        if re.match(r"__aeabi_([fd]|u?[il]2[fd])", missing[1]):
            remedy = "floating point needs compiler=gcc"
        elif re.fullmatch(r"malloc|calloc|realloc|free", missing[1]):
            remedy = "there is no heap, so use a static array or a buffer from target.toml"
        elif re.fullmatch(r"\w*printf|f?puts|putchar|fflush", missing[1]):
            remedy = "there is no console, so take the call out of the evaluated code"
        elif re.fullmatch(r"s?rand", missing[1]):
            remedy = 'take randomness from a field with role = "random"'
        return f"the firmware does not link: {missing[1]} is used{where} but not defined; {remedy}"
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    errors = [line for line in lines if re.search(r"\berror:", line, re.IGNORECASE)]
    errors = [line for line in errors if not line.startswith("collect2")] or lines or ["no output"]
    more = f" (and {len(errors) - 1} more)" if len(errors) > 1 else ""
    if re.search(r"\.h(' file not found|: No such file)", errors[0]):
        more = (
            "; list its folder under include in target.toml. Of the C library there are only "
            "the compiler's own headers, assert.h, stdio.h, stdlib.h and string.h"
        )
    return f"the firmware does not compile: {errors[0]}{more}"

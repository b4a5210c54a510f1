"""Writes the pages that follow from the code: ``python -m scripts.reference FOLDER``."""

import importlib
import inspect
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from leaklab.targets import Target, list_targets
from leaklab.targets.catalogue import catalogues
from leaklab.targets.target import PLATFORMS, VARIANTS

MARK = "<!-- make reference writes this page. -->"
PACKAGES = (
    "leaklab",
    "leaklab.targets",
    "leaklab.targets.bluejay",
    "leaklab.targets.dlp_signature",
    "leaklab.captures",
    "leaklab.captures.virtual",
    "leaklab.analysis",
    "leaklab.analysis.preprocessing",
    "leaklab.attacks",
    "leaklab.evaluation",
    "leaklab.teaching",
    "leaklab.errors",
)


def _code(names: Sequence[str]) -> str:
    return ", ".join(f"`{name}`" for name in dict.fromkeys(names))


def _variants(targets: Sequence[Target]) -> str:
    names = list(dict.fromkeys(one.variant for one in targets))
    if set(VARIANTS) <= set(names):
        return ", ".join(["all", *(name for name in names if name not in VARIANTS)])
    return ", ".join(names)


def target_table() -> Iterator[str]:
    """A row for each primitive or family."""
    every = list_targets()
    yield from ("# Target table", "", MARK, "")
    yield f"There are {len(every)} built-in targets. *All* is {_code(VARIANTS)}."
    yield "`leaklab targets NAME` says what each covers, and why any other does not exist."
    yield "A row has the operations and options of any of its targets."
    yield ""
    yield f"| Primitives | Operations | {' | '.join(PLATFORMS)} | Options |"
    yield "|---" * (len(PLATFORMS) + 3) + "|"
    for catalogue in catalogues().values():
        alike: dict[tuple[str, ...], list[str]] = {}
        for member in catalogue.members:
            own = [one for one in every if one.primitive == member]
            cells = (
                _code([name for one in own for name in one.operations]),
                *(_variants([one for one in own if one.platform == on]) for on in PLATFORMS),
                _code([name for one in own for name in one._manifest.options]),
            )
            alike.setdefault(cells, []).append(member)
        yield from (f"| {' | '.join([_code(names), *cells])} |" for cells, names in alike.items())


def _call(name: str, thing: object) -> str:
    """A function with its positional parameters. Keywords are in its own help."""
    if not inspect.isfunction(thing):
        return name
    parameters = inspect.signature(thing).parameters.values()
    shown = [one.name for one in parameters if one.kind == one.POSITIONAL_OR_KEYWORD]
    return f"{name}({', '.join(shown + ['...'] * (len(shown) < len(parameters)))})"


def _summary(thing: object) -> str:
    first = (inspect.getdoc(thing) or "").partition("\n\n")[0].replace("\n", " ")
    return (
        re.sub(r":\w+:`(?:[\w.]*\.)?(\w+)`", r"`\1`", first).replace("``", "`").replace("|", "\\|")
    )


def python_api() -> Iterator[str]:
    """Each package's public functions and classes."""
    yield from ("# Python API", "", MARK, "")
    yield "These names keep working in later releases, as do the public attributes of what they"
    yield "return; anything else may change. `help()` gives the keywords, and"
    yield "[Commands](commands.md) what results and the settings of a run share."
    for package in map(importlib.import_module, PACKAGES):
        yield from ("", f"## `{package.__name__}`", "", "| Name | |", "|---|---|")
        things = {name: getattr(package, name) for name in package.__all__}
        for name, thing in sorted(things.items(), key=lambda item: inspect.isclass(item[1])):
            if not inspect.ismodule(thing):
                yield f"| `{_call(name, thing)}` | {_summary(thing) if callable(thing) else ''} |"


PAGES = {"target-table.md": target_table, "python-api.md": python_api}

if __name__ == "__main__":
    for file, lines in PAGES.items():
        Path(sys.argv[1], file).write_text("\n".join(lines()) + "\n", encoding="utf-8")

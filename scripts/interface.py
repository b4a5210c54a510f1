"""Lists every name that users' programs may rely on: ``python -m scripts.interface FILE``.

A release adds these lines to FILE, and a test then fails if any of them goes.
"""

import dataclasses
import importlib
import inspect
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Unpack, get_origin, get_type_hints

import typer

from leaklab.cli.app import app
from scripts.reference import PACKAGES


def _parameters(function: Any) -> Iterator[str]:
    """Each with its position if it has one, and with ``=`` if it may be left out."""
    for place, one in enumerate(inspect.signature(function).parameters.values()):
        if one.kind == one.VAR_KEYWORD:
            yield from (f"{name}=" for name in _keywords(function, one.name))
        elif one.kind != one.VAR_POSITIONAL and one.name[0] != "_":
            prefix = "" if one.kind == one.KEYWORD_ONLY else f"{place}:"
            yield prefix + one.name + "=" * (one.default is not one.empty)


def _keywords(function: Any, name: str) -> list[str]:
    """What ``**name`` takes, where a typed dictionary says so."""
    function = function.__init__ if inspect.isclass(function) else function
    hint = get_type_hints(function).get(name)
    return sorted(hint.__args__[0].__optional_keys__) if get_origin(hint) is Unpack else []


def _members(thing: Any) -> Iterator[str]:
    if inspect.isfunction(thing):
        yield from _parameters(thing)
    elif inspect.isclass(thing) and not issubclass(thing, Exception):
        fields = dataclasses.fields(thing) if dataclasses.is_dataclass(thing) else ()
        names = {*dir(thing), *(one.name for one in fields)}
        yield from (f".{name}" for name in sorted(names) if name[0] != "_")
        if not fields and not hasattr(thing, "to_json"):
            yield from _parameters(thing)


def _commands(command: Any, path: str) -> Iterator[tuple[str, list[str]]]:
    for name, inner in getattr(command, "commands", {}).items():
        yield from _commands(inner, f"{path} {name}")
    options = [name for one in command.params for name in (*one.opts, *one.secondary_opts)]
    yield path, [name for name in options if name.startswith("-")]


def interface() -> dict[str, list[str]]:
    """The parameters and attributes of each public name, and the options of each command."""
    found = dict(_commands(typer.main.get_command(app), "leaklab"))
    for package in map(importlib.import_module, PACKAGES):
        for name in package.__all__:
            found[f"{package.__name__}.{name}"] = list(_members(getattr(package, name)))
    return found


def read(path: Path) -> dict[str, list[str]]:
    """What :func:`interface` gave at the releases so far."""
    lines = (line.partition(" |") for line in path.read_text().splitlines())
    return {name: members.split() for name, _, members in lines}


if __name__ == "__main__":
    file = Path(sys.argv[1])
    released = read(file) if file.exists() else {}
    for name, members in interface().items():
        released[name] = list(dict.fromkeys([*released.get(name, ()), *members]))
    file.write_text("".join(" ".join([f"{n} |", *m]) + "\n" for n, m in sorted(released.items())))

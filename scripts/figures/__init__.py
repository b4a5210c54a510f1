"""Measures the docs' tables. Each module here maps their names to functions in ``FIGURES``.

A page holds a table between the comments ``<!-- figures: NAME -->`` and ``<!-- end -->``.
"""

import importlib
import pkgutil
import re
from collections.abc import Callable, Iterable
from pathlib import Path

DOCS = Path(__file__).resolve().parents[2] / "docs"
BLOCK = re.compile(r"(<!-- figures: ([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)
SEED = 1


def figures() -> dict[str, Callable[[], str]]:
    """Every table's function by name."""
    names = [one.name for one in pkgutil.iter_modules(__path__) if one.name != "__main__"]
    modules = (importlib.import_module(f"{__name__}.{name}") for name in names)
    return {name: make for module in modules for name, make in module.FIGURES.items()}


def table(heads: str, rows: Iterable[Iterable[object]]) -> str:
    """Markdown. ``heads`` has bars between them, and a ``>`` before each that is set right."""
    names = heads.split("|")
    rule = "|".join("--:" if name.startswith(">") else "---" for name in names)
    lines = [" | ".join(name.removeprefix(">") for name in names)]
    lines += [" | ".join(map(_cell, row)) for row in rows]
    return "\n".join([f"| {lines[0]} |", f"|{rule}|", *(f"| {line} |" for line in lines[1:])])


def _cell(value: object) -> str:
    return (
        "" if value is None else f"{value:,.0f}" if isinstance(value, int | float) else str(value)
    )


def store(name: str, text: str) -> None:
    """Puts ``text`` in the page that has the block ``name``."""

    def filled(block: re.Match[str]) -> str:
        return f"{block[1]}{text}\n{block[3]}" if block[2] == name else block[0]

    for page in DOCS.glob("*.md"):
        before = page.read_text(encoding="utf-8")
        if (after := BLOCK.sub(filled, before)) != before:
            page.write_text(after, encoding="utf-8")

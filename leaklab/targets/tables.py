"""Reads TOML strictly: a wrong type or a misspelt key is an error that names its place."""

from __future__ import annotations

import codecs
import os
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from leaklab._files import read_bounded
from leaklab.errors import InputError, unknown

T = TypeVar("T")
MAX_BYTES = 1 << 20
_KINDS = {str: "text in quotes", int: "a whole number", bool: "true or false"}
_KINDS |= {list: "a list", dict: "a table", float: "a decimal number"}


def _merged(under: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    merged = under | over
    for key in under.keys() & over.keys():
        if isinstance(under[key], dict) and isinstance(over[key], dict):
            merged[key] = _merged(under[key], over[key])
    return merged


class Table:
    """One table of a file, which may hold only ``keys``, or any if that is ``None``."""

    def __init__(
        self, values: dict[str, Any], path: Path, prefix: str, keys: Iterable[str] | None
    ) -> None:
        self._values, self.path, self._prefix = values, path, prefix
        allowed = list(values if keys is None else keys)
        for key in values:
            if key not in allowed:
                raise self.error(str(unknown("setting", key, allowed)))

    @classmethod
    def read(cls, path: Path, keys: Iterable[str]) -> Table:
        """The root table of the file at ``path``."""
        raw = read_bounded(path, MAX_BYTES, "settings")
        try:
            wide = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            text = raw.decode("utf-16" if wide else "utf-8-sig", errors="replace")
            return cls(
                tomllib.loads(text.replace("\r\n", "\n").replace("\r", "\n")), path, "", keys
            )
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"{path} is not valid TOML: {error}") from error

    def over(self, base: Table) -> Table:
        """With what ``base`` has and this lacks, in the tables within too."""
        return Table(_merged(base._values, self._values), self.path, self._prefix, None)

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def error(self, message: str) -> InputError:
        """An error about this table."""
        inside = f" [{self._prefix.rstrip('.')}]" if self._prefix else ""
        return InputError(f"{self.path}{inside}: {message}")

    def get(self, key: str, *kinds: type[T]) -> T | None:
        """The value of ``key``, if it is there."""
        value = self._values.get(key)
        if value is not None and type(value) not in kinds:
            wanted = " or ".join(_KINDS[kind] for kind in kinds)
            raise self.error(f"{key} must be {wanted}, not {value!r}")
        return value

    def need(self, key: str, kind: type[T]) -> T:
        """The value of ``key``, which must be there."""
        value = self.get(key, kind)
        if value is None:
            raise self.error(f"{key} is missing")
        return value

    def choice(self, key: str, choices: Iterable[str]) -> str | None:
        """The value of ``key``, which must be one of ``choices`` if it is there."""
        value = self.get(key, str)
        if value is not None and value not in choices:
            raise self.error(str(unknown(key, value, choices)))
        return value

    def number(self, key: str, low: int, high: int) -> int | None:
        """The value of ``key``, which must be from ``low`` to ``high`` if it is there."""
        value = self.get(key, int)
        if value is not None and not low <= value <= high:
            raise self.error(f"{key} must be from {low:,} to {high:,}, not {value:,}")
        return value

    def items(self, key: str, *kinds: type[T]) -> tuple[T, ...]:
        """The list under ``key``, or nothing."""
        values = self.get(key, list) or []
        for value in values:
            if type(value) not in kinds:
                wanted = " or ".join(_KINDS[kind] for kind in kinds)
                raise self.error(f"each item of {key} must be {wanted}, not {value!r}")
        return tuple(values)

    def existing(self, name: str) -> Path:
        """The file or folder ``name``, from where the settings are."""
        path = self.path.parent / name
        if not os.path.exists(path):  # noqa: PTH110
            raise self.error(f"{name} does not exist in {self.path.parent}")
        return path.resolve()

    def table(self, key: str, keys: Iterable[str] | None = None) -> Table:
        """The table under ``key``, or an empty one."""
        return Table(self.get(key, dict) or {}, self.path, f"{self._prefix}{key}.", keys)

    def holds_table(self, key: str) -> bool:
        """Whether the value of ``key`` is a table."""
        return isinstance(self._values.get(key), dict)

    def tables(self, key: str, keys: Iterable[str]) -> list[Table]:
        """The list of tables under ``key``. One table may stand for a list of one."""
        if self.holds_table(key):
            return [self.table(key, keys)]
        prefix = f"{self._prefix}{key}."
        return [Table(values, self.path, prefix, keys) for values in self.items(key, dict)]

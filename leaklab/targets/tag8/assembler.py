"""Turns assembly text into a program. docs/tag8.md has the language."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from leaklab._wording import amount
from leaklab.errors import BuildError, InputError, unknown
from leaklab.targets.tag8 import isa
from leaklab.targets.tag8.expressions import Pending, Scope
from leaklab.targets.tag8.program import Program
from leaklab.targets.tag8.source import NAME, Line, blamed, parse
from leaklab.targets.texts import read_source, shown_path

#: Lines after macros and loops are expanded, and how deep those and includes may nest.
MAX_LINES, MAX_DEPTH = 100_000, 32
MAX_SOURCE_BYTES = 1 << 20

_BUILT_IN = {
    **{f"r{number}": number for number in range(len(isa.SPECIAL), isa.REGISTERS)},
    **{name: number for number, name in enumerate(isa.SPECIAL)},
    **isa.STATUS_BITS,
}


@dataclass(frozen=True)
class Listing:
    """What to assemble. Files in ``folder`` are named from there in messages and results."""

    source: Path
    folder: Path
    include: tuple[Path, ...] = ()
    #: As ``NAME`` or ``NAME=EXPRESSION``.
    defines: tuple[str, ...] = ()


class _Context(NamedTuple):
    """Where a line is: its file, its own scope in a macro or loop, and how it got there."""

    path: Path
    scope: Scope | None = None
    uses: tuple[Line, ...] = ()
    depth: int = 0


class _Statement(NamedTuple):
    """A word or a declassification, whose operands wait for every label to be known."""

    address: int
    word: str
    operands: list[str]
    line: Line
    scope: Scope
    uses: tuple[Line, ...]


def assemble(listing: Listing) -> Program:
    """The program. An error names the file and the line."""
    return _Assembler(listing).program()


class _Assembler:
    def __init__(self, listing: Listing) -> None:
        self._listing, self._globals = listing, Scope(names=dict(_BUILT_IN))
        self._routine = Scope(self._globals)
        self._macros: dict[str, tuple[Line, Path]] = {}
        self._labels: dict[str, int] = {}
        self._variables: dict[str, tuple[int, int]] = {}
        self._words: dict[int, _Statement] = {}
        self._marks: list[_Statement] = []
        self._address, self._registers, self._lines = 0, len(isa.SPECIAL), 0
        #: Each takes the line, its scope and its context; with the least and the most operands.
        self._directives: dict[str, tuple[Callable[[Line, Scope, _Context], None], int, int]] = {
            ".include": (self._include, 1, 1),
            ".equ": (self._equ, 1, 1),
            ".reg": (self._reg, 1, 3),
            ".org": (self._org, 1, 1),
            ".align": (self._align, 1, 1),
            ".word": (self._data, 1, isa.ROM_WORDS),
            ".macro": (self._macro, 1, 32),
            ".for": (self._for, 3, 4),
            ".if": (self._if, 1, 1),
            ".assert": (self._assert, 1, 1),
            ".declassify": (self._declassify, 1, 1),
        }

    def program(self) -> Program:
        for text in self._listing.defines:
            name, _, value = text.partition("=")
            self._globals.names[name.strip()] = Pending(value or "1", self._globals)
        self._read(_Context(self._listing.source))
        if not self._words:
            raise BuildError(f"{self._listing.source} holds no instructions")
        words = {at: self._encoded(one) for at, one in sorted(self._words.items())}
        marks = tuple((one.address, self._values(one, "register")[0]) for one in self._marks)
        aliases = {}
        for name in self._globals.names.keys() - _BUILT_IN.keys() - self._labels.keys():
            with contextlib.suppress(InputError):  # most names are no registers
                aliases[name] = (self._globals.number(name), 0)
        lines = {at: one.line for at, one in self._words.items()}
        return Program(
            words=words,
            registers=self._registers,
            labels=self._labels,
            variables=aliases | self._variables,
            lines={at: (line.file, line.number, line.text) for at, line in lines.items()},
            data=frozenset(at for at, one in self._words.items() if one.word == ".word"),
            declassified=marks,
        )

    def _values(self, statement: _Statement, *kinds: str) -> list[int]:
        with blamed(statement.line.file, statement.line.number, statement.uses):
            values = [statement.scope.number(text) for text in statement.operands]
            for kind, value, text in zip(kinds, values, statement.operands, strict=True):
                if kind == "register" and re.fullmatch("r[0-9]+", text):
                    self._registers = max(self._registers, value + 1)
                if kind == "register" and not 0 <= value < self._registers:
                    last = self._registers - 1
                    raise InputError(
                        f"{text} is {value}, but the registers end at {last}; see .reg"
                    )
        return values

    def _encoded(self, statement: _Statement) -> int:
        word, line = statement.word, statement.line
        kinds = ["word"] if word == ".word" else [one.kind for one in isa.operands_of(word)]
        values = self._values(statement, *kinds)
        with blamed(line.file, line.number, statement.uses):
            if word != ".word":
                return isa.encode(word, values, statement.address)
            if not 0 <= values[0] < 1 << 16:
                raise InputError(f"a word must be from 0 to 0xffff, not {values[0]}")
        return values[0]

    def _read(self, context: _Context) -> None:
        text = read_source(context.path, MAX_SOURCE_BYTES).decode(errors="replace")
        self._expand(parse(shown_path(context.path, self._listing.folder), text), context)

    def _expand(self, lines: Sequence[Line], context: _Context) -> None:
        self._lines += len(lines) + 1
        if context.depth > MAX_DEPTH:
            raise InputError(f"macros, blocks and includes may nest {MAX_DEPTH} deep at most")
        if self._lines > MAX_LINES:
            raise InputError(f"the program expands to more than {MAX_LINES:,} lines")
        for line in lines:
            with blamed(line.file, line.number, context.uses):
                self._line(line, context._replace(depth=context.depth + 1))

    def _line(self, line: Line, context: _Context) -> None:
        if line.label and line.label.startswith("."):
            (context.scope or self._routine).define(line.label, self._address)
        elif line.label:
            self._globals.define(line.label, self._address)
            self._labels[line.label], self._routine = self._address, Scope(self._globals)
        word, scope = line.word, context.scope or self._routine
        if word is None:
            if line.operands:
                raise InputError(f"{line.text[:60]!r} is no label, instruction or directive")
            return
        named = scope  # a macro's parameter may stand for an instruction or another macro
        while isinstance(given := named.find(word), Pending) and given.scope is not named:
            word, named = given.text, given.scope
        if word in self._macros:
            self._use(*self._macros[word], line, scope, context)
        elif word.lower() in self._directives:
            action, least, most = self._directives[word.lower()]
            _count(word, line, least, most)
            action(line, scope, context)
        elif word.lower() in isa.MNEMONICS:
            _count(word, line, *[len(isa.operands_of(word.lower()))] * 2)
            self._emit(
                _Statement(self._address, word.lower(), line.operands, line, scope, context.uses)
            )
        else:
            raise unknown("instruction", word, [*isa.MNEMONICS, *self._macros, *self._directives])

    def _emit(self, statement: _Statement) -> None:
        if self._address >= isa.ROM_WORDS:
            raise InputError(f"the program does not fit the ROM's {isa.ROM_WORDS:,} words")
        if other := self._words.get(self._address):
            taken = f"{other.line.file}:{other.line.number}"
            raise InputError(f"address {self._address:#05x} already holds the word from {taken}")
        self._words[self._address] = statement
        self._address += 1

    def _use(self, macro: Line, path: Path, line: Line, scope: Scope, context: _Context) -> None:
        names = _signature(macro)[1:]
        _count(line.word or "", line, len(names), len(names))
        given = zip(names, line.operands, strict=True)
        inner = Scope(scope, {name: Pending(text, scope) for name, text in given})
        self._expand(macro.body, _Context(path, inner, (*context.uses, line), context.depth))

    def _macro(self, line: Line, scope: Scope, context: _Context) -> None:
        name = _signature(line)[0]
        if name in self._macros or name.lower() in isa.MNEMONICS:
            raise InputError(f"{name} is already an instruction or a macro")
        self._macros[name] = line, context.path

    def _include(self, line: Line, scope: Scope, context: _Context) -> None:
        name = line.operands[0].strip('"')
        for folder in (context.path.parent, *self._listing.include):
            if os.path.isfile(folder / name):  # noqa: PTH113
                return self._read(context._replace(path=(folder / name).resolve()))
        raise InputError(f"there is no file {name} to include")

    def _equ(self, line: Line, scope: Scope, context: _Context) -> None:
        name, equals, text = line.operands[0].partition("=")
        if not equals:
            raise InputError("write .equ NAME = EXPRESSION")
        (context.scope or self._globals).define(_name(name), Pending(text.strip(), scope))

    def _reg(self, line: Line, scope: Scope, context: _Context) -> None:
        size, alignment, *_ = [*map(scope.number, line.operands[1:]), 1, 1]
        if size < 1 or alignment < 1:
            raise InputError("the size and the alignment must be at least 1")
        start, name = self._registers + -self._registers % alignment, _name(line.operands[0])
        if start + size > isa.REGISTERS:
            raise InputError(f"{name} would end at register {start + size - 1}; the last is 63")
        self._globals.define(name, start)
        self._variables[name], self._registers = (start, size), start + size

    def _org(self, line: Line, scope: Scope, context: _Context) -> None:
        self._address = scope.number(line.operands[0])
        if not 0 <= self._address < isa.ROM_WORDS:
            raise InputError(f"an address must be from 0 to {isa.ROM_WORDS - 1:#x}")

    def _align(self, line: Line, scope: Scope, context: _Context) -> None:
        if (alignment := scope.number(line.operands[0])) < 1:
            raise InputError("the alignment must be at least 1")
        self._address += -self._address % alignment

    def _data(self, line: Line, scope: Scope, context: _Context) -> None:
        for text in line.operands:
            self._emit(_Statement(self._address, ".word", [text], line, scope, context.uses))

    def _for(self, line: Line, scope: Scope, context: _Context) -> None:
        start, stop, step, *_ = [*map(scope.number, line.operands[1:]), 1]
        if not step:
            raise InputError("the step cannot be zero")
        for value in range(start, stop, step):
            turn = Scope(scope, {_name(line.operands[0]): value})
            self._expand(line.body, context._replace(scope=turn))

    def _if(self, line: Line, scope: Scope, context: _Context) -> None:
        self._expand(line.body if scope.number(line.operands[0]) else line.otherwise, context)

    def _assert(self, line: Line, scope: Scope, context: _Context) -> None:
        if not scope.number(line.operands[0]):
            raise InputError(f"{line.operands[0]} does not hold")

    def _declassify(self, line: Line, scope: Scope, context: _Context) -> None:
        self._marks.append(_Statement(self._address, "", line.operands, line, scope, context.uses))


def _name(text: str) -> str:
    if not re.fullmatch(NAME, text := text.strip()):
        raise InputError(f"{text[:60]!r} is not a name")
    return text


def _signature(macro: Line) -> list[str]:
    """A macro's name, and those of its parameters."""
    first, *others = macro.operands
    return [_name(text) for text in (*(first.split(None, 1) or [""]), *others)]


def _count(word: str, line: Line, least: int, most: int) -> None:
    if not least <= len(line.operands) <= most:
        wanted = amount(least, "operand") if least == most else f"{least} to {most} operands"
        raise InputError(f"{word} takes {wanted}, not {len(line.operands)}")

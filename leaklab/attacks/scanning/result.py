"""The result of a scan-chain study."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from leaklab._results import Result
from leaklab.analysis.wording import table
from leaklab.attacks.scanning.attempts import Attempt
from leaklab.captures.scan.exposure import SecretCells

_REGISTERS = 10


@dataclass(frozen=True)
class ScanScore:
    """What the chains and their defence cost."""

    #: The core without chains; all that was added; and what of that is the defence's.
    core_ge: float
    added_ge: float
    defence_ge: float
    #: The share of the ``faults`` that ``patterns`` random patterns show at the scan outputs.
    coverage: float
    #: That, over the coverage of an undefended chain through every flip-flop.
    coverage_retained: float | None
    patterns: int
    faults: int
    possible_faults: int

    @property
    def overhead(self) -> float:
        """The added area as a share of the core's."""
        return self.added_ge / self.core_ge if self.core_ge else 0.0


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ScanResult(Result):
    """What :func:`leaklab.attacks.scan` found."""

    #: ``exposed`` means that secret-dependent cells reach the pins, though no attack finished.
    #: ``sealed`` is shown on the gates, and never concluded from attacks that failed.
    verdict: Literal["broken", "exposed", "sealed", "inconclusive"]
    key: bytes | None
    #: Whether an attack's key reproduces the chip's outputs; ``None`` if none was tried.
    verified: bool | None
    bits_left: float
    #: As in every attack's result. These attacks offer the whole key or nothing.
    recovered: Mapping[str, str] = field(default_factory=dict)
    #: Of all the ``attempts``.
    queries: int
    attempts: tuple[Attempt, ...]
    defence: str
    cells: int
    chains: int
    chain_length: int
    #: ``inside`` or ``outside`` the chains; ``None`` if the key comes straight from a port.
    key_register: str | None
    #: The cells that hold something of a secret, and how many of them the pins can tell of.
    secret_cells: tuple[SecretCells, ...]
    exposed_cells: int
    score: ScanScore | None
    files: tuple[Path, ...] = ()
    notes: tuple[str, ...] = ()
    provenance: Mapping[str, Any]

    def __repr__(self) -> str:
        return f"<ScanResult {self._headline()}>"

    def _fields(self) -> Mapping[str, Any]:
        return vars(self)

    def _headline(self) -> str:
        if self.key is not None:
            return f"Key recovered: {self.key.hex()} (verified against the target's outputs)"
        if self.verdict == "sealed":
            return "Sealed: no use of the test pins tells of the secret"
        if self.verdict == "inconclusive":
            return (
                "Inconclusive: no cell holds a secret, but cells that can be shifted in steer an "
                "output that depends on one"
            )
        tried = "no attack recovered the key" if self.attempts else "no attack is known for it"
        return f"Exposed: {self.exposed_cells:,} secret-dependent cells reach the pins; {tried}"

    def _summary(self) -> str:
        where = f"key register {self.key_register}" if self.key_register else "no key register"
        lines = [
            self._headline(),
            f"Chains: {self.provenance['target']}, {self.cells:,} cells in {self.chains:,} of up "
            f"to {self.chain_length:,}, {where}, defence {self.defence}",
        ]
        if attempts := self.attempts:
            columns = {
                "attack": [one.attack for one in attempts],
                "route": [one.route for one in attempts],
                "queries": [f"{one.queries:,}" for one in attempts],
                "bits left": [f"{one.bits_left:.0f}" for one in attempts],
                "outcome": [one.outcome for one in attempts],
            }
            lines += ["Attacks:", *table(columns, numeric=["queries", "bits left"])]
        if self.exposed_cells:
            shown, more = self.secret_cells[:_REGISTERS], len(self.secret_cells) - _REGISTERS
            columns = {
                "cells": [f"{one.cells:,}" for one in shown],
                "seen": [f"{one.seen:,}" for one in shown],
                "from cycle": ["" if (at := one.first_cycle) is None else str(at) for one in shown],
                "register": [one.register for one in shown],
                "where": [f"{Path(one.file).name}:{one.line}" if one.file else "" for one in shown],
            }
            lines += ["Secret-dependent cells:", *table(columns, numeric=list(columns)[:3])]
            lines += [f"  and {more:,} more registers, which --json lists"] * (more > 0)
        if score := self.score:
            kept = score.coverage_retained
            lines += [
                f"Area: {score.added_ge:,.0f} GE ({score.overhead:.1%}) on a core of "
                f"{score.core_ge:,.0f}, of which the defence takes {score.defence_ge:,.0f}",
                f"Stuck-at coverage: {score.coverage:.1%} of {score.faults:,} faults with "
                f"{score.patterns:,} random patterns"
                + ("" if kept is None else f", {kept:.1%} of undefended full scan's"),
            ]
        lines += [f"Note: {note}" for note in self.notes]
        return "\n".join(lines + [f"Wrote {file}" for file in self.files])

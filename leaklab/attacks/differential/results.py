"""What the fault attacks return."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from leaklab._results import Result
from leaklab._version import VERSION
from leaklab._wording import amount


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _KeyResult(Result):
    primitive: str
    #: The master key; ``None`` unless the evidence singles one out.
    key: bytes | None
    #: Whether a key was found that reproduces the known answer; ``None`` where there is none.
    verified: bool | None
    #: The entropy left in the key; 0 once it is verified.
    bits_left: float
    #: Subkeys by name, in hex, with ``?`` for the digits that are in doubt.
    recovered: Mapping[str, str]
    #: Why there is no key; empty if there is one.
    reasons: tuple[str, ...] = ()

    @property
    def provenance(self) -> Mapping[str, Any]:
        """The version that made it. Nothing is known of where the ciphertexts came from."""
        return {"leaklab": VERSION}

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._headline()}>"

    def _fields(self) -> Mapping[str, Any]:
        fields = {item.name: getattr(self, item.name) for item in dataclasses.fields(self)}
        return fields | {"provenance": self.provenance}

    def _headline(self) -> str:
        if self.key is None:
            return f"Key not recovered: {self.reasons[0]}"
        if self.verified:
            return f"Key recovered: {self.key.hex()} (verified against the known answer)"
        return f"Key found: {self.key.hex()} (unverified: no known answer to check it on)"

    def _lines(self, *details: str) -> str:
        lines = [self._headline(), *(f"Reason: {reason}" for reason in self.reasons[1:]), *details]
        word = "Recovered" if self.verified else "Likely"
        lines += [f"{word} {name}: {text}" for name, text in self.recovered.items()]
        return "\n".join(lines)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class DfaResult(_KeyResult):
    """What :func:`leaklab.attacks.dfa` found."""

    #: The number of keys that the pairs in ``used`` leave, before any known answer is tried.
    candidates: int
    #: The number of pairs given, which is the sum of ``used`` and ``rejected``.
    pairs: int
    #: Pairs by the place of their fault, such as ``round-8``.
    used: Mapping[str, int]
    #: Pairs by the reason why they were set aside.
    rejected: Mapping[str, int]

    def _summary(self) -> str:
        left = "" if self.verified else f", {self.bits_left:.1f} bits left"
        return self._lines(
            f"Attack: DFA on {self.primitive}, {amount(self.pairs, 'pair')}; "
            f"{amount(self.candidates, 'candidate')}{left}",
            f"Pairs used: {_listed(self.used)}",
            f"Pairs rejected: {_listed(self.rejected)}",
        )


@dataclass(frozen=True)
class Bias:
    """A fault setting whose ineffective runs point to one part of a subkey."""

    setting: int | float | str
    rows: int
    part: int
    guess: int
    #: The log-likelihood, in bits, by which the guess leads every other explanation.
    lead: float


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SifaResult(_KeyResult):
    """What :func:`leaklab.attacks.sifa` found."""

    #: The ciphertexts and the distinct fault settings given.
    rows: int
    settings: int
    #: The significant biases, in the order of their settings.
    biases: tuple[Bias, ...]

    def _summary(self) -> str:
        left = "" if self.verified else f"; {self.bits_left:.0f} bits left"
        useful = len({bias.setting for bias in self.biases})
        parts = len({bias.part for bias in self.biases})
        return self._lines(
            f"Attack: SIFA on {self.primitive}, {amount(self.rows, 'ciphertext')} "
            f"from {amount(self.settings, 'fault setting')}{left}",
            f"Useful settings: {useful:,}, pointing to {amount(parts, 'key part')}",
        )


def _listed(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count) or "none"

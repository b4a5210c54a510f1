"""Compares an evaluation with an earlier ``results.json``."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from leaklab._files import read_bounded
from leaklab._results import SCHEMA
from leaklab.errors import InputError
from leaklab.evaluation.assessments import Column, Watch
from leaklab.evaluation.findings import ADVERSE, ANSWERED, CLEAN, Finding
from leaklab.evaluation.results import Comparison, Regression, Row

MAX_BYTES = 256 << 20


@dataclass(frozen=True)
class Baseline:
    """An earlier evaluation: its findings by row and column."""

    path: Path
    seed: int
    rows: Mapping[str, Mapping[str, Finding]]

    @classmethod
    def read(cls, path: Path) -> Baseline:
        """The evaluation in the file at ``path``."""
        raw = read_bounded(path, MAX_BYTES, "a baseline")
        try:
            values = json.loads(raw)
            if values["schema"] != SCHEMA:
                raise ValueError(f"its schema is {values['schema']!r}, not {SCHEMA}")
            rows = {
                str(row["name"]): {k: Finding.from_dict(v) for k, v in row["findings"].items()}
                for row in values["rows"]
            }
            if not any(one.state in ANSWERED for row in rows.values() for one in row.values()):
                raise ValueError("it holds no result to compare with")
            return cls(path, int(values["seed"]), rows)
        except (
            ValueError,
            TypeError,
            KeyError,
            AttributeError,
            OverflowError,
            RecursionError,
        ) as e:
            cause = f"{e} is missing" if isinstance(e, KeyError) else str(e)
            raise InputError(
                f"{path} cannot be a baseline ({cause}); name the results.json of an evaluation"
            ) from e

    def compare(
        self, rows: Sequence[Row], columns: Sequence[Column], tolerances: Mapping[str, int]
    ) -> Comparison:
        """What is worse in ``rows``."""
        now, known = {row.name: row.findings for row in rows}, {one.name: one for one in columns}
        regressions = []
        for name, before in self.rows.items():
            if name not in now:
                regressions.append(Regression(name, "", "it is in the baseline, but not here"))
                continue
            for column in dict.fromkeys([*now[name], *before]):
                old, new = (one.get(column, Finding("not-run")) for one in (before, now[name]))
                watches = known[column].watches if column in known else ()
                reasons = _worse(old, new, watches, tolerances)
                regressions += [Regression(name, column, reason) for reason in reasons]
        new_rows = tuple(name for name in now if name not in self.rows)
        return Comparison(str(self.path), tolerances, tuple(regressions), new_rows)


def _severity(finding: Finding) -> int:
    return len(ADVERSE) - ADVERSE.index(finding.state) if finding.state in ADVERSE else 0


def _worse(
    old: Finding, new: Finding, watches: Sequence[Watch], tolerances: Mapping[str, int]
) -> Iterator[str]:
    lost = old.state in ANSWERED and new.state not in ANSWERED
    lost |= old.state in ("inconclusive", "failed") and new.state == "not-run"
    if lost or _severity(new) > _severity(old) or new.state == "failed":
        yield f"it was '{old.text}', and is now '{new.text}'"
        return
    if old.state not in ANSWERED:
        return
    for name, spent in old.effort.items():
        if (now := new.effort.get(name, 0)) < (spent or 0):
            yield f"it was tested with less effort: {name} {now:,}, down from {spent:,}"
    for name in dict.fromkeys([*old.conditions, *new.conditions]):
        was, has = (one.conditions.get(name, "unset") for one in (old, new))
        if was != has:
            yield f"it cannot be compared: {name} was {was}, and is now {has}"
    passed = [sum(control.passed is True for control in one.controls) for one in (old, new)]
    if old.state in CLEAN and new.state in CLEAN and passed[1] < passed[0]:
        yield "a control that passed in the baseline was not run"
    for watch in watches:
        before, after = old.figures.get(watch.figure), new.figures.get(watch.figure)
        if before is None or after is None:
            continue
        low, high = (before, after) if watch.worse == "higher" else (after, before)
        percent = tolerances[watch.tolerance] if watch.tolerance else 0
        if high > low * (1 + percent / 100) + watch.slack:
            name = "it" if watch.figure == "value" else watch.figure.replace("_", " ")
            verb = "rose" if watch.worse == "higher" else "fell"
            yield f"{name} {verb} from {before:,.10g} to {after:,.10g}"

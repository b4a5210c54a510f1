"""One run of a power attack: its passes through the view, and the path from evidence to a key."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from typing import Any, TypedDict, TypeVar

import numpy as np
import numpy.typing as npt

from leaklab._runtime import Array, Progress, thread_count
from leaklab.analysis.inputs import as_trace_set, no_samples, sample_range
from leaklab.analysis.streaming import Accumulator
from leaklab.attacks.finishing.enumeration import MAX_BUDGET, best_first
from leaklab.attacks.finishing.evidence import Evidence, Part
from leaklab.attacks.finishing.result import PowerResult
from leaklab.attacks.verify import KnownAnswers
from leaklab.attacks.view import AttackerView, Unattackable
from leaklab.captures.traceset import BATCH_BYTES, TraceSet, within
from leaklab.errors import InputError, unknown
from leaklab.targets.points import (
    AttackPoint,
    StagedPoint,
    any_point,
    attack_point,
    attack_points,
    default_point,
)
from leaklab.targets.primitive import primitive
from leaklab.targets.values import Value

A = TypeVar("A", bound=Accumulator)

#: A part counts as recovered when less entropy than this is left in it.
_SURE_BITS = 0.1
#: Enumeration is suggested when no more than this is left.
_WITHIN_REACH_BITS = 64


class Options(TypedDict, total=False):
    """What every power attack takes as keywords."""

    #: Traces × bytes; by default the set's fields. With both, the key is verified.
    plaintext: npt.ArrayLike | None
    ciphertext: npt.ArrayLike | None
    #: Likewise any other public input or output, such as a nonce, by name.
    fields: Mapping[str, npt.ArrayLike] | None
    #: The samples to search; by default all.
    samples: range | None
    #: How many keys to try, likeliest first, if the best guess is wrong; none by default.
    budget: int
    #: One run's public inputs and outputs by name, to try keys on in place of the set's.
    known: Mapping[str, Value] | None
    #: The threads to use; by default one per core.
    jobs: int | None
    #: Called with the work done and its total.
    progress: Progress | None


class Attempt:
    """The traces behind their view, with the options that every attack shares."""

    def __init__(
        self,
        traces: TraceSet | npt.ArrayLike,
        point: str | None,
        options: Options,
        allowed: Any = Options,
    ) -> None:
        for name in options.keys() - allowed.__optional_keys__:
            raise unknown("option", name, sorted(allowed.__optional_keys__))
        source = as_trace_set(traces)
        self.samples, self.jobs = sample_range(options.get("samples")), options.get("jobs")
        thread_count(self.jobs)
        self.start = self.samples.start if self.samples else 0
        self.chosen = choose_point(source, point)
        given = {"plaintext": options.get("plaintext"), "ciphertext": options.get("ciphertext")}
        self.view = AttackerView(source, self.chosen, {**given, **(options.get("fields") or {})})
        #: The samples of the longest trace, as far as is known yet.
        self.width = self.view.samples
        self.no_samples = functools.partial(no_samples, source, self.start)
        self._progress, self._done, self._traces = options.get("progress"), 0.0, 0

        self.answers = KnownAnswers(self.view.operation, self.view.fields, len(self.view))
        if (answer := options.get("known")) is not None:
            self.answers = KnownAnswers.given(self.view.operation, answer)
        self.budget = options.get("budget", 0)
        if not isinstance(self.budget, int | np.integer) or not 0 <= self.budget <= MAX_BUDGET:
            raise InputError(f"the budget must be from 0 to 2^32 keys, not {self.budget}")
        if self.budget and not self.answers.possible:
            raise InputError(
                "enumeration needs a plaintext and its ciphertext to try keys on; "
                "give --plaintext and --ciphertext, and any other field with --known, "
                "or pass known="
            )
        self._result = functools.partial(
            PowerResult,
            point=self.chosen.name,
            first_sample=self.start,
            window=source.metadata.window,
        )
        self._provenance = dict(source.metadata.provenance)

    @property
    def point(self) -> AttackPoint:
        """The chosen point, for the attacks that take one subkey in one go."""
        return (
            self.chosen if isinstance(self.chosen, AttackPoint) else attack_point(self.chosen.name)
        )

    def span(self) -> range:
        """The samples asked for, cut to the traces' width."""
        if not self.reaches(self.start):
            raise self.no_samples()
        return within(self.samples, self.width)

    def reaches(self, sample: int) -> bool:
        """Whether any trace has ``sample``. A running target's may outgrow its estimate."""
        if sample >= self.width:
            self.width = max(self.width, self.view.accumulate(_Nothing, range(1)).longest)
        return sample < self.width

    def accumulate(
        self,
        make: Callable[[], A],
        samples: range,
        stage: tuple[int, int],
        view: AttackerView | None = None,
        max_bytes: int = BATCH_BYTES,
    ) -> A:
        """Pass ``stage[0]`` of ``stage[1]``, over the attempt's view or one derived from it."""

        def report(done: float, total: float) -> None:
            self.report((stage[0] + done / total) / stage[1])

        view = self.view if view is None else view
        seen = view.accumulate(make, samples, progress=report, max_bytes=max_bytes)
        self._traces = max(self._traces, seen.traces)
        if not self.answers.count:
            self.answers = seen.answers
        if view is self.view:
            self.width = max(self.width, seen.longest)
        return seen.accumulator

    def settled(self, evidence: Evidence) -> bool:
        """Whether the best guesses are verified or, where nothing can verify them, all sure."""
        key = self.point.key(self._subkey(evidence.parts()))
        verified = self.answers.verdict(self.answers.matches(key))
        return bool((evidence.bits_left < _SURE_BITS).all()) if verified is None else verified

    def report(self, share: float) -> None:
        """Tells the caller that so much of the work is done."""
        self._done = max(self._done, min(1, share))
        if self._progress:
            self._progress(self._done * len(self.view), len(self.view))

    def notes(self) -> list[str]:
        """What any result must mention."""
        left_out = self.view.left_out
        return [f"the {left_out:,} traces of the fixed class were left out"] * (left_out > 0)

    def result(self, attack: str, model: str, **provenance: Any) -> Callable[..., PowerResult]:
        """Makes a result from what an attack found."""
        return functools.partial(
            self._result, attack=attack, model=model, provenance=self._provenance | provenance
        )

    def refused(self, result: Callable[..., PowerResult], refusal: Unattackable) -> PowerResult:
        """The result of traces that cannot give away a key."""
        return result(
            key=None,
            verified=False if self.answers.possible else None,
            bits_left=float(self.chosen.key_bits),
            reasons=(str(refusal),),
            notes=tuple(self.notes()),
        )

    def finish(
        self, attack: str, model: str, run: Callable[[], Evidence], **provenance: Any
    ) -> PowerResult:
        """Runs the attack, verifies its best guess, and enumerates further keys if allowed."""
        point, notes = self.point, self.notes()
        result = self.result(attack, model, **provenance)
        try:
            evidence = run()
        except Unattackable as refusal:
            return self.refused(result, refusal)
        self.report(1)

        answers, parts, likelihoods = self.answers, evidence.parts(), evidence.relative()
        subkey, tried = self._subkey(parts), 0
        verified = answers.verdict(answers.matches(point.key(subkey)))
        if verified is False and self.budget:
            found, tried = self._enumerate(likelihoods)
            if found is not None:
                subkey, verified = found, True
                notes.append(f"enumeration found the key at place {tried:,}")
        elif verified is None and self.budget:
            notes.append("no keys were enumerated: no output is recorded to try them on")
        key = point.key(subkey)
        bits_left = 0.0 if verified else float(evidence.bits_left.sum())
        reasons = [] if verified else _objections(point, evidence, bits_left)
        if verified is False:
            failed = f"none of the {tried:,} likeliest keys reproduces"
            failed = failed if tried else "the best guess does not reproduce"
            reasons.insert(0, f"{failed} the recorded outputs")
            # At least one part is wrong, however well each of them scores.
            bits_left = max(bits_left, float(point.bits))
            if not tried and bits_left <= _WITHIN_REACH_BITS:
                notes.append("enumeration may finish the attack: try --budget 2^20")
        if verified and (wrong := answers.count - answers.matches(key)):
            notes.append(f"{wrong} of {answers.count} rows checked look corrupt")
        return result(
            key=None if reasons else key.tobytes(),
            verified=verified,
            bits_left=bits_left,
            recovered=_recovered(point, subkey, parts, bool(verified)),
            enumerated=tried,
            parts=parts,
            statistic=evidence.statistic,
            scores=evidence.scores,
            log_likelihoods=likelihoods,
            traces=evidence.traces or self._traces,
            samples=evidence.examined,
            reasons=tuple(reasons),
            notes=(*notes, *evidence.notes),
            warnings=evidence.warnings,
            _kind=evidence.kind,
            _heights=evidence.heights,
        )

    def _subkey(self, parts: tuple[Part, ...]) -> Array:
        return np.array([part.guess for part in parts], np.min_scalar_type(self.point.guesses - 1))

    def _enumerate(self, likelihoods: Array) -> tuple[Array | None, int]:
        """The first subkey that the known answers prove, and the number of keys tried."""
        answers, tried = self.answers, 0
        for subkeys in best_first(likelihoods, int(self.budget)):
            keys = self.point.key(subkeys)
            for index in answers.sift(keys).tolist():
                if answers.verdict(answers.matches(keys[index])):
                    return subkeys[index], tried + index + 1
            tried += len(subkeys)
            if self._progress:
                self._progress(tried, self.budget)
        return None, tried


class _Nothing:
    """An accumulator for a pass that is run only for what the view learns."""

    def update(self, batch: object) -> None:
        pass

    def merge(self, other: object) -> None:
        pass


def choose_point(source: TraceSet, name: str | None) -> AttackPoint | StagedPoint:
    """The point called ``name``, or else the first that suits ``source``."""
    if name is not None:
        return any_point(name)
    if found := default_point(
        source.metadata.primitive, source.metadata.provenance.get("platform")
    ):
        return found
    # Imported traces do not say what ran: take the first point that their fields can feed.
    for point in attack_points().values():
        fields = primitive(point.primitive).operation(point.operation).fields
        shape = next((1, field.size) for field in fields if field.name == point.field)
        usable = source.metadata.primitive is None and point.field in source.fields
        if usable and source.field(point.field, range(1)).shape == shape:
            return point
    raise InputError(f"name the point to attack, one of {', '.join(attack_points())}")


def _objections(point: AttackPoint, evidence: Evidence, bits_left: float) -> list[str]:
    """Why the best guesses, where nothing proves them, do not amount to a key."""
    if evidence.blind.all():
        return ["no sample varies with the predictions"]
    if evidence.blind.any():
        blind = ", ".join(map(str, np.flatnonzero(evidence.blind)))
        return [f"the {point.field} does not vary in part {blind}"]
    if bits_left > point.parts * point.bits / 2:
        return ["most of the best guesses stand no higher than noise or wrong guesses would"]
    return []


def _recovered(
    point: AttackPoint, subkey: Array, parts: tuple[Part, ...], verified: bool
) -> dict[str, str]:
    """The subkey in hex, with question marks for the parts that are in doubt."""
    digits = -(-point.bits // 4)
    text = "".join(
        f"{guess:0{digits}x}" if verified or part.bits_left < _SURE_BITS else "?" * digits
        for guess, part in zip(subkey.tolist(), parts, strict=True)
    )
    return {point.subkey: text} if text.strip("?") else {}

"""A tag's selection from one trace: by when each row starts, or by how much power it draws.

The attacker loads the victim's public key into their own copy, and records it without noise. A row
begins by fetching its part of P, which gives it a mark that no secret changes.
"""

from __future__ import annotations

import functools

import numpy as np

from leaklab._bits import hamming_weight
from leaklab._runtime import Array
from leaklab.attacks.playing.device import Device
from leaklab.attacks.playing.scenario import GaveUp
from leaklab.attacks.scenarios._calls import calls
from leaklab.attacks.scenarios._tag_lwe import SPARE_EQUATIONS, completed, scenario, scheme_of
from leaklab.targets.lattice import rings
from leaklab.targets.tag_lwe.model import COIN_BITS

_RIVALS = 8


def _windows(trace: Array, starts: Array, width: int) -> Array:
    return trace.take(starts[..., None] + np.arange(width), mode="clip")


def _distances(windows: Array, others: Array, weights: Array | float = 1) -> Array:
    return np.asarray((np.square(windows - others) * weights).sum(axis=-1))


def _weights(words: Array) -> Array:
    return hamming_weight(words.astype(np.uint32)).astype(np.float32)


class _Profile:
    """The copy's rows, in their natural order. A coin is a row's selection plus 2."""

    def __init__(self, device: Device, operation: str) -> None:
        self._copy, self._operation, self.scheme = device.copy(), operation, scheme_of(device)
        self._copy.without_noise()
        fields = device.target.operation(operation).inputs
        self._held = {f.name: bytes(f.size) for f in fields if f.role == "random"}
        self._held["pk"] = device.public["pk"]
        self._values = 2 * self.scheme.r + 1
        self._coins = device.random.integers(self._values, size=self.scheme.m)
        chosen = self._chosen(self._coins)
        plan, self._trace = self._copy.plan(operation, chosen), self._record(self._coins)
        self.per_cycle = round(len(self._trace) / self._copy.run(operation, chosen)["cycles"][0])
        starts, self._adds = (
            self.per_cycle * plan.clean.cycle[calls(plan, name)[: self.scheme.m]].astype(np.int64)
            for name in ("tag_row", "tag_add")
        )
        #: In samples: the first row's start, and each row's fetching and then its adding.
        self.first, self.fetching = starts[0], self._adds - starts
        self.adding = np.resize(starts[1:] - self._adds[:-1], self.scheme.m)
        #: What follows the last row's fetching, and the coin that it had.
        self.ending, self.last_coin = len(self._trace) - self._adds[-1], self._coins[-1]
        self.marks = _windows(self._trace, starts, self.fetching.min())

    def _chosen(self, coins: Array) -> dict[str, bytes]:
        return {**self._held, "coins": rings.pack(coins, COIN_BITS).tobytes()}

    def _record(self, coins: Array) -> Array:
        (trace,), shown = self._copy.traces(self._operation, self._chosen(coins))
        return np.asarray(trace[: shown["length"][0]])

    def durations(self) -> Array | None:
        """The samples that adding takes for each coin, if they tell the coins apart."""
        each = [np.unique(self.adding[:-1][self._coins[:-1] == x]) for x in range(self._values)]
        found = np.concatenate(each)
        return found if len(found) == len(set(found.tolist())) == self._values else None

    def templates(self) -> tuple[Array, Array]:
        """Rows × coins × samples of adding, and the variance that unknown sums give a sample."""
        rows, width = np.arange(self.scheme.m), self.adding.min()
        templates = np.zeros((len(rows), self._values, width), np.float32)
        for shift in range(self._values):  # not one coin for all, which a tag might refuse
            coins = (rows + shift) % self._values
            templates[rows, coins] = _windows(self._record(coins), self._adds, width)
        misfit = _windows(self._trace, self._adds, width) - templates[rows, self._coins]
        return templates, misfit.var(axis=0)

    def stores(self, a: Array, start: int) -> tuple[Array, ...]:
        """Per column of ``a``, the sample of a row that best shows the weight of its new sum.

        With it come the slope, the level and the variance of a straight line through them.
        """
        weights = _weights(start + np.cumsum((self._coins[:, None] - self.scheme.r) * a, axis=0))
        seen = _windows(self._trace, self._adds, self.adding.min()).astype(np.float64)
        covariances = (weights - weights.mean(axis=0)).T @ seen / len(seen)
        samples = (covariances**2 / (seen.var(axis=0) + 0.01)).argmax(axis=1)
        slopes = covariances[np.arange(len(samples)), samples] / weights.var(axis=0)
        rest = seen[:, samples] - slopes * weights
        return samples, slopes, rest.mean(axis=0), rest.var(axis=0)


def _by_time(profile: _Profile, durations: Array, trace: Array) -> Array:
    """Rows × coins of misfit: whether the next row's mark comes after each coin's duration."""
    misfits, now = np.zeros((profile.scheme.m, len(durations))), profile.first
    for row, mark in enumerate(profile.marks[1:]):
        ends = now + profile.fetching[row] + durations
        misfits[row] = _distances(_windows(trace, ends, len(mark)), mark)
        now = ends[misfits[row].argmin()]
    ends = now + profile.fetching[-1] + profile.ending + durations - durations[profile.last_coin]
    misfits[-1] = np.square(ends - len(trace))
    return misfits


def _by_power(profile: _Profile, trace: Array, a: Array | None) -> Array:
    """The same from each row's power. Its mark says which row it is, in whatever order.

    Where the sums of ``a`` start from a known value, each choice predicts the weights of what the
    row stores. Elsewhere there are only templates, which may not tell once from twice.
    """
    scheme, now, rows, adds, misses = profile.scheme, profile.first, [], [], []
    for _ in range(scheme.m):
        distances = _distances(_windows(trace, now, profile.marks.shape[1]), profile.marks)
        rows.append(row := int(distances.argmin()))
        misses.append(distances[row] / profile.marks.shape[1])
        adds.append(now + profile.fetching[row])
        now = adds[-1] + profile.adding[row]
    seen, noise = (
        _windows(trace, np.array(adds), profile.adding.min()),
        float(np.median(misses)) + 0.01,
    )
    misfits = np.zeros((scheme.m, 2 * scheme.r + 1))
    if a is None:
        templates, variances = profile.templates()
        misfits[rows] = _distances(seen[:, None], templates[rows], 1 / (variances + noise))
    else:
        misfits += 1
        misfits[rows, _followed(profile, a, rows, seen, noise)] = 0
    return misfits


def _followed(profile: _Profile, a: Array, rows: list[int], seen: Array, noise: float) -> Array:
    """The coin of each turn. A wrong one spoils all later sums, so a few rivals are kept."""
    scheme = profile.scheme
    start, factors = scheme.r * scheme.m * scheme.q, np.arange(-scheme.r, scheme.r + 1)
    samples, slopes, levels, variances = profile.stores(a, start)
    sums, totals, paths = np.full((1, scheme.n), start), np.zeros(1), np.zeros((1, 0), np.int8)
    for row, stored in zip(rows, seen[:, samples], strict=True):
        choices = sums[:, None] + factors[:, None] * a[row]
        rest = stored - levels - slopes * _weights(choices)
        # A row's coin also shifts all its samples alike, which the lines leave out.
        shift = rest.mean(axis=-1, keepdims=True)
        misfits = totals[:, None] + _distances(rest, shift, 1 / (variances + noise))
        kept, coins = np.divmod(misfits.argsort(axis=None)[:_RIVALS], len(factors))
        sums, totals = choices[kept, coins], misfits[kept, coins]
        paths = np.column_stack([paths[kept], coins])
    return np.asarray(paths[0])


def _reveal(by_power: bool, device: Device, operation: str, key: Array, notes: list[str]) -> Array:
    profile, scheme = _Profile(device, operation), scheme_of(device)
    durations = profile.durations()
    if durations is None and not by_power:
        raise GaveUp("the time that a row takes does not tell its selection")
    (trace,), shown = device.traces(operation, count=1)
    # Under protocol 2 the token hides where the sums start, and the equations u = s·A.
    a = key[:, scheme.letters :] if operation == "encrypt" else None
    if durations is None:
        misfits = _by_power(profile, trace, a)
    else:
        misfits = _by_time(profile, durations, trace[: shown["length"][0]])
        cycles = ", ".join(f"{one // profile.per_cycle:,}" for one in durations.tolist())
        notes.append(f"a power trace shows when rows start; -2 to 2 take {cycles} cycles")
    selection, numbers = misfits.argmin(axis=1) - scheme.r, scheme.unpack(shown["c"][0])
    best, second = np.sort(misfits, axis=1)[:, :2].T
    doubtful = np.argsort(second - best, kind="stable")[: scheme.n - SPARE_EQUATIONS]
    if a is not None:
        selection[doubtful] = 0
        rest = (numbers - selection @ key)[scheme.letters :]
        if (solved := completed(scheme, a[doubtful], rest)) is None:
            raise GaveUp("the selection that the trace suggests does not explain the response")
        selection[doubtful] = solved
    return np.asarray(numbers - selection @ key)


SCENARIOS = (
    scenario(
        "row-timing",
        "timing",
        "Times each row within one response, which gives the selection and so the ID.",
        functools.partial(_reveal, False),
        runs=3,
        countermeasure="constant-time",
    ),
    scenario(
        "row-power",
        "power",
        "The same, but where rows take equally long it reads the selection from their power.",
        functools.partial(_reveal, True),
        runs=3,
        countermeasure="masked",
    ),
)

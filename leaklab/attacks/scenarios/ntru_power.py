"""Correlation on NTRU's convolution, after Lee, Song, Choi and Han.

Where every decryption takes the same terms in the same order, all traces test a guess together.
Against shuffling and masking each trace is taken alone, and gives its own order or shares. That
needs e to be known: where it is split into shares as well, the attack finds nothing.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from leaklab._bits import hamming_weight
from leaklab._runtime import Array
from leaklab.attacks.playing.device import Device
from leaklab.attacks.playing.scenario import Claim, GaveUp, Scenario
from leaklab.attacks.scenarios import _ntru
from leaklab.attacks.scenarios._convolution import follow
from leaklab.targets.lattice import cyclic
from leaklab.targets.ntru import model
from leaklab.targets.ntru.parameters import SETS, Parameters

_PASS = "cyclic_add_multiple"
#: The samples that the addition of one coefficient may take.
_SHORTEST, _LONGEST = 4, 120


@dataclass(frozen=True)
class _Layout:
    """Where the additions lie in a window of passes."""

    period: int
    #: N × the samples around the addition of each coefficient, in the first pass.
    additions: Array
    #: -1 where the scope shows more activity as a lower sample.
    polarity: float


def _learn_layout(device: Device, n: int) -> _Layout:
    """From the copy, by the loads of e, which are the same in every pass."""
    copy = device.copy()
    copy.without_noise()
    kept = np.arange(16 * _LONGEST * n)
    traces, seen = copy.traces("decrypt", count=2, window=_PASS, samples=kept)
    change, length = (traces[0] - traces[1])[: seen["length"][0]], int(seen["length"][0])
    weights = hamming_weight(model.read_poly(seen["e"]).astype(np.uint16)).astype(float)
    layouts = []
    for period in (one for one in range(_SHORTEST * n, _LONGEST * n) if length % one == 0):
        typical = change[: len(change) // period * period].reshape(-1, period)[:n].mean(axis=0)
        stride = period // n
        grid = np.arange(period - stride * (n - 1))[:, None] + stride * np.arange(n)
        with np.errstate(invalid="ignore", divide="ignore"):
            fits = np.nan_to_num(np.corrcoef(weights[0] - weights[1], typical[grid])[0, 1:])
        load = int(np.argmax(np.abs(fits)))
        additions = np.maximum(grid[load, :, None] + np.arange(stride) - stride // 4, 0)
        layouts.append((abs(fits[load]), _Layout(period, additions, np.sign(fits[load]))))
    if not layouts:
        raise GaveUp("the passes of the convolution differ in length")
    return max(layouts, key=lambda pair: pair[0])[1]


def _record(device: Device, layout: _Layout, passes: int, count: int) -> tuple[Array, Array]:
    """The first ``passes`` of ``count`` decryptions, and their ciphertexts."""
    wanted = layout.period * np.arange(passes)[:, None, None] + layout.additions
    kept = np.arange(wanted.max() + 1)
    traces, seen = device.traces("decrypt", count=count, window=_PASS, samples=kept)
    return layout.polarity * traces[:, wanted], model.read_poly(seen["e"])


def _guess(ntru: Parameters, variant: str, passes: Array, e: Array) -> Array | None:
    if variant == "masked":
        total = np.zeros(ntru.n, np.int64)
        for half in np.split(passes, 2, axis=1):
            if (share := follow(half, e, np.arange(ntru.q), sparse=False)) is None:
                return None
            total += share
        return cyclic.centre(total, ntru.q)
    factors = [1] + [-1] * (ntru.f[1] > 0) + [0] * (variant == "constant-time")
    return follow(passes, e, np.array(factors), sparse=0 not in factors)


def _attack(device: Device) -> Claim:
    ntru, variant = SETS[device.target.primitive], device.target.variant
    count = {"masked": 2 * ntru.n, "constant-time": ntru.n}.get(variant, sum(ntru.f))
    alone = variant in ("masked", "shuffled")
    layout, pk = _learn_layout(device, ntru.n), _ntru.public_key(device)
    recorded: list[tuple[Array, Array]] = []
    while device.left:
        # Together, the traces double in number from one attempt to the next.
        more = 1 if alone else min(max(device.budget - device.left, 1), device.left)
        recorded = [*([] if alone else recorded), _record(device, layout, count, more)]
        passes, e = map(np.concatenate, zip(*recorded, strict=True))
        guess = _guess(ntru, variant, passes, e)
        if guess is not None and (key := _ntru.fitting_key(ntru, pk, guess)):
            horizontal = "one trace gave it, which a fresh order or fresh masks cannot prevent"
            return _ntru.won(ntru, key, *[horizontal] * alone)
    return Claim(notes=["no guess fits the public key"])


SCENARIOS = (
    Scenario(
        name="convolution-cpa",
        channel="power",
        summary="Correlates the running sums of f · e, and so finds the terms of f one by one.",
        primitives=("ntru167", "ntru251", "ntru401"),
        keys=_ntru.keys,
        attack=_attack,
        judge=_ntru.judge,
        runs=16,
        withheld=("message",),
        countermeasure="masked",
    ),
)

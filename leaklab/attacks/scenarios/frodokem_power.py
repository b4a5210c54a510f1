"""Correlation on the product B′·S of FrodoKEM's decryption, with honest ciphertexts.

Each entry of the product is a running sum, and each term adds a known number times an entry of S.
With the earlier entries known, the next has 25 guesses, and a trace tests them on all eight rows of
B′. A sum looks much like its double, so a few guesses are kept until later terms part them. A copy
of the device shows in which cycle each sum leaks, and how.
"""

from __future__ import annotations

import itertools
from dataclasses import dataclass

import numpy as np

from leaklab._bits import hamming_weight
from leaklab._runtime import Array
from leaklab.attacks.playing.device import Device
from leaklab.attacks.playing.scenario import Claim, Scenario
from leaklab.attacks.scenarios import _frodokem
from leaklab.attacks.scenarios._frodokem import GUESSES
from leaklab.targets.frodokem.model import N_BAR, SETS

_WINDOW = "frodo_secret_product"
_PROFILING_TRACES, _FIRST_TRACES = 64, 32
#: The terms that are looked for together.
_NEARBY = 32
#: The paths that are kept: more at first, where a sum is little more than one product.
_BEAM, _EARLY_BEAM, _EARLY_TERMS = 4, 64, 8


#: How firmware may widen an entry of S to 32 bits: with its sign, with zeros, or modulo 2^15.
_WIDENINGS = (0xFFFF_FFFF, 0xFFFF, 0x7FFF)
_SUM_FEATURES = 3


def _features(earlier: Array, old: Array, new: Array, before: Array, factor: Array) -> Array:
    """What an addition may leak, in a last axis, from three successive sums and two factors.

    First come its result's weight and its distances in the register and on the accumulator's bus.
    The known factors' leaks are modelled too, or a guess of 1 would explain them.
    """
    bits = (new, old ^ new, earlier ^ old, new ^ factor, factor, before ^ factor)
    return np.stack(np.broadcast_arrays(*map(hamming_weight, bits)), axis=-1).astype(np.float32)


def _run_features(known: Array, secret: Array) -> Array:
    """Entries × terms × traces × features, from traces × 8 × terms of B′ and of S transposed."""
    start = ((0, 0), (2, 0), (0, 0))
    factors = np.pad(np.repeat(known, N_BAR, axis=1).transpose(1, 2, 0), start)
    products = factors * np.pad(np.tile(secret, (1, N_BAR, 1)).transpose(1, 2, 0), start)
    sums = products.cumsum(axis=1, dtype=np.uint32)
    return _features(sums[:, :-2], sums[:, 1:-1], sums[:, 2:], factors[:, 1:-1], factors[:, 2:])


def _explained(features: Array, traces: Array) -> Array:
    """Sums × samples: the share of each standardised sample's variance that the sum explains."""
    own = features[..., :_SUM_FEATURES]
    bases = np.linalg.qr(own - own.mean(axis=1, keepdims=True))[0].transpose(0, 2, 1)
    return np.array([((basis @ traces) ** 2).sum(axis=0) for basis in bases])


def _locate(features: Array, traces: Array) -> Array:
    """The sample of each entry × term. A term is looked for only near where it should be."""
    terms = features.shape[1]
    middles = _explained(features[:, terms // 2], traces).argmax(axis=1)
    pace = float(np.median(np.abs(np.diff(middles)))) / terms
    samples = np.zeros(features.shape[:2], np.int64)
    for entry, first in itertools.product(range(len(features)), range(0, terms, _NEARBY)):
        expected = middles[entry] + pace * (first - terms // 2)
        start = int(np.clip(expected - pace * _NEARBY, 0, traces.shape[1] - 1))
        near, some = (
            traces[:, start : start + int(3 * pace * _NEARBY) + 1],
            slice(first, first + _NEARBY),
        )
        samples[entry, some] = start + _explained(features[entry, some], near).argmax(axis=1)
    return samples


@dataclass(frozen=True)
class _Profile:
    #: Rows × columns × terms; the gains have the features as a further axis.
    samples: Array
    gains: Array
    widening: int


def _profile(device: Device) -> _Profile:
    """Finds out how the sums leak.

    The copy has its masks and shuffling switched off, and large entries in S, so that one sum says
    nothing of the next.
    """
    copy, n = device.copy(), _frodokem.parameters(device).n
    copy.without_noise()
    known = device.random.integers(0, 1 << 15, (_PROFILING_TRACES, N_BAR, n), np.uint32)
    secret = device.random.integers(-1 << 15, 1 << 15, known.shape).astype(np.uint32)
    inputs = copy.target.operation("decaps").inputs
    chosen = {one.name: np.zeros(one.size, np.uint8) for one in inputs if one.role == "random"}
    chosen["sk"] = _frodokem.with_secrets(copy, secret)
    chosen["ct"] = _frodokem.ciphertexts(_frodokem.parameters(device), known)
    traces, _ = copy.traces("decaps", chosen, window=_WINDOW)

    traces -= traces.mean(axis=0)
    norms = np.maximum(np.linalg.norm(traces, axis=0), 1e-6)
    traces /= norms

    def fit(widening: int) -> float:
        early = _run_features(known[..., :_NEARBY], secret[..., :_NEARBY] & widening)[0]
        return float(_explained(early, traces).max(axis=1).sum())

    widening = max(_WIDENINGS, key=fit)
    features = _run_features(known, secret & widening)
    samples = _locate(features, traces)
    features -= features.mean(axis=2, keepdims=True)
    leaked = (traces.T[samples] * norms[samples, None])[..., None]
    normal = features.swapaxes(2, 3) @ features + np.eye(features.shape[3], dtype=np.float32)
    gains = np.linalg.solve(normal, features.swapaxes(2, 3) @ leaked)
    return _Profile(samples.reshape(N_BAR, N_BAR, n), gains.reshape(N_BAR, N_BAR, n, -1), widening)


def _column(known: Array, leaked: Array, gains: Array, widening: int) -> Array:
    """A column of S. All three arrays are terms × rows; then traces, or features for the gains."""
    guesses = (GUESSES & widening).astype(np.uint32)[:, None, None]
    paths, misfit = np.zeros((1, 0), np.int16), np.zeros(1)
    before = np.zeros(known.shape[1:], np.uint32)
    earlier = old = before[None, None]
    for factor, samples, gain in zip(known.astype(np.uint32), leaked, gains, strict=True):
        new = old + guesses * factor
        left = samples - (_features(earlier, old, new, before, factor) @ gain[..., None])[..., 0]
        scores = misfit[:, None] + np.log(left.var(axis=3).sum(axis=2) + 1e-9)
        kept = _EARLY_BEAM if paths.shape[1] < _EARLY_TERMS else _BEAM
        path, guess = np.unravel_index(scores.argsort(axis=None)[:kept], scores.shape)
        paths, misfit = np.column_stack([paths[path], GUESSES[guess]]), scores[path, guess]
        earlier, old, before = old[path], new[path, guess, None], factor
    return np.asarray(paths[0])


def _secret(known: Array, leaked: Array, profile: _Profile) -> Array:
    """S transposed, from traces × rows × terms of B′ and traces × rows × columns × terms."""
    gains = profile.gains.transpose(1, 2, 0, 3)
    return np.array(
        [_column(known.T, leaked[:, :, c].T, gains[c], profile.widening) for c in range(N_BAR)]
    )


def _attack(device: Device) -> Claim:
    profile = _profile(device)
    rising, index = np.unique(profile.samples, return_inverse=True)
    known: list[Array] = []
    leaked: list[Array] = []
    while device.left:
        # Each attempt has twice as many traces as the last.
        count = min(max(device.budget - device.left, _FIRST_TRACES), device.left)
        traces, seen = device.traces("decaps", count=count, window=_WINDOW, samples=rising)
        known.append(_frodokem.first_parts(_frodokem.parameters(device), seen["ct"]))
        leaked.append(traces[:, index.reshape(profile.samples.shape)])
        guess = _secret(np.concatenate(known), np.concatenate(leaked), profile)
        if won := _frodokem.claim(device, guess):
            return won
    return Claim(notes=["no guess fits the public key"])


SCENARIOS = (
    Scenario(
        name="matrix-cpa",
        channel="power",
        summary="Correlates the running sums of decryption's product with the secret matrix.",
        primitives=tuple(SETS),
        keys=_frodokem.keys,
        attack=_attack,
        judge=_frodokem.judge,
        runs=128,
        withheld=("ss",),
        countermeasure="shuffled",
    ),
)

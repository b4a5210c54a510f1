"""Correlation on the products of s1 and the challenge, in ML-DSA's number-theoretic transform.

A signature shows the challenge of its last attempt, so only that attempt is used. A copy of the
device shows when each product is made, and how its words leak. Against shuffling, the attack first
recognises each turn of the loop by the coefficient of the challenge that it handles.
"""

from __future__ import annotations

import itertools
from dataclasses import dataclass

import numpy as np

from leaklab._bits import hamming_weight
from leaklab._runtime import Array
from leaklab.attacks.playing.device import Device
from leaklab.attacks.playing.scenario import Claim
from leaklab.attacks.scenarios import _low_bits, _mldsa
from leaklab.attacks.scenarios._reduction import echelon
from leaklab.attacks.scenarios._signatures import scenario
from leaklab.targets.mldsa.encoding import RING, N, Q
from leaklab.targets.mldsa.model import SCHEMES, Scheme

_WINDOW = "mldsa_multiply_s1"
#: The samples that a turn of the loop may take, on any scope.
_PERIODS = range(8, 200)
_FIRST_TRACES = 64
#: The best of all wrong guesses scores about 6.
_CONVINCING = 7.0
#: The beam misses a few factors with any number of traces. This many a polynomial are worked out.
_MENDED = 4
_PROBED_SLOTS, _BALANCING_ROUNDS = 16, 8


def _transform(polynomials: Array) -> Array:
    """As the firmware holds it, but for the few coefficients that lie near q / 2."""
    return RING.centre(RING.ntt(polynomials))


def _weights(words: list[Array]) -> Array:
    return np.stack([hamming_weight(word) for word in words], axis=-1).astype(np.float32)


def _public_weights(c: Array) -> Array:
    """The weights of all that a turn computes from the challenge alone, and their distances."""
    low, multiple, _, _, *upper = _low_bits.words(RING, c, np.array(pow(2, 64, Q)))
    words = [c.astype(np.uint32), low, multiple, *upper]
    return _weights(words + [a ^ b for a, b in itertools.combinations(words, 2)])


def _fit(inputs: Array, outputs: Array) -> Array:
    """The least-squares map between two centred tables, steady where columns are constant."""
    gram = inputs.T @ inputs + 0.01 * len(inputs) * np.eye(inputs.shape[1])
    return np.asarray(np.linalg.solve(gram, inputs.T @ outputs), np.float32)


def _locate(traces: Array, predicted: Array) -> Array:
    """The samples of each turn, as ℓ × n × samples, from rows × ℓ × n of one word's weight."""
    length = traces.shape[1]
    spectrum = np.fft.rfft(traces - traces.mean(axis=0), length)
    predicted = predicted - predicted.mean(axis=0)

    def matches(polynomial: int, period: int) -> Array:
        comb = np.zeros(traces.shape)
        comb[:, : N * period : period] = predicted[:, polynomial]
        return np.abs(np.fft.irfft((spectrum * np.fft.rfft(comb).conj()).sum(axis=0), length))

    count = predicted.shape[1]
    periods = [one for one in _PERIODS if one * N * count <= length]
    period = max(periods, key=lambda one: matches(0, one).max())
    # Every polynomial must be taken at the same instruction, so they are found together.
    found = np.array([matches(j, period) for j in range(count)])
    strides = np.arange(N * period, length // count + 1)
    first = int(found[0].argmax())
    places = (first + np.arange(count)[:, None] * strides) % length
    starts = places[:, np.take_along_axis(found, places, axis=1).sum(axis=0).argmax()]
    around = np.arange(-3 * period // 4, period // 2)
    return np.asarray((starts[:, None, None] + period * np.arange(N)[:, None] + around) % length)


@dataclass(frozen=True)
class _Profile:
    """A linear model of one turn. All that it takes and gives is less its mean."""

    #: ℓ × n × samples, counted back from the end of the window.
    samples: Array
    means: tuple[Array, Array]
    #: From the public weights to the samples, and the inverse covariance of what they leave.
    public: Array
    precision: Array
    #: From what they leave, to the weights of the secret words.
    secret: Array

    def estimates(self, turns: Array, c: Array, shuffled: bool) -> Array:
        """The weights of one run's secret words, as ℓ × n × words."""
        turns, expected = turns - self.means[0], (_public_weights(c) - self.means[1]) @ self.public
        if not shuffled:
            return np.asarray((turns - expected) @ self.secret)
        weighted = expected @ self.precision
        fits = weighted @ turns.swapaxes(1, 2) - (weighted * expected).sum(axis=1)[:, None] / 2
        # The chance of each slot at each turn. Every slot has one turn, and every turn one slot.
        chances = np.exp(np.maximum(fits - fits.max(axis=1, keepdims=True), -30))
        for _ in range(_BALANCING_ROUNDS):
            chances /= chances.sum(axis=1, keepdims=True)
            chances /= chances.sum(axis=2, keepdims=True)
        return np.asarray(chances @ (turns @ self.secret) - expected @ self.secret)


def _profile(device: Device, scheme: Scheme) -> _Profile:
    """On the copy, with its masks and shuffling switched off."""
    copy = device.copy()
    traces, seen = copy.traces("sign", _mldsa.first_time_lucky(device, copy), window=_WINDOW)
    traces = traces[:, : int(seen["length"].max())]  # without the padding for further attempts
    c = _transform(scheme.challenge(seen["signature"]))[:, None].repeat(scheme.width, axis=1)
    s1 = _transform(scheme.unpack_sk(seen["sk"]).s1)
    secret = _weights(_low_bits.words(RING, s1, RING.to_montgomery(c)))
    samples = _locate(traces, secret[..., 0])

    tables = [one.reshape(c.size, -1) for one in (traces[:, samples], _public_weights(c), secret)]
    means = [table.mean(axis=0, dtype=np.float64) for table in tables]
    turns, public, secret = (table - mean for table, mean in zip(tables, means, strict=True))
    explained = _fit(public, turns)
    left = turns - public @ explained
    precision = np.linalg.inv(np.cov(left.T) + 0.01 * np.eye(left.shape[1]))
    return _Profile(
        samples - traces.shape[1],
        (means[0].astype(np.float32), means[1].astype(np.float32)),
        explained,
        precision.astype(np.float32),
        _fit(left, secret),
    )


def _observe(device: Device, scheme: Scheme, profile: _Profile) -> tuple[Array, Array]:
    """A batch of signatures, as the ``known`` and the ``seen`` of the search."""
    count = min(_FIRST_TRACES, device.left)
    turns = np.zeros((count, *profile.samples.shape), np.float32)
    c = np.zeros((count, N), np.int64)
    for batch in device.batches("sign", count=count, window=_WINDOW):
        rows = slice(batch.first_row, batch.first_row + len(batch))
        c[rows] = _transform(scheme.challenge(batch.data["signature"]))
        for kept, trace, length in zip(
            turns[rows], batch.traces, batch.data["length"].ravel().tolist(), strict=True
        ):
            places = profile.samples + length - batch.first_sample
            here = (places >= 0) & (places < len(trace))
            kept[here] = trace[places[here]]
    shuffled = device.target.variant == "shuffled"
    seen = np.array([profile.estimates(*run, shuffled) for run in zip(turns, c, strict=True)])
    known = np.tile(RING.to_montgomery(c), scheme.width)
    return known.T, seen.reshape(count, scheme.width * N, -1).T


def _improve(scheme: Scheme, guesses: Array, known: Array, seen: Array) -> None:
    """Seeks each polynomial that is not yet small, unless a few slots show that it is too early."""
    small = np.abs(RING.centre(RING.inverse_ntt(guesses.reshape(-1, N)))).max(axis=1) <= scheme.eta
    for slots in np.split(np.flatnonzero(~small.repeat(N)), [_PROBED_SLOTS]):
        if len(slots):
            guesses[slots] = _low_bits.search(RING, known[slots], seen[:, slots])
            scores = _low_bits.score(RING, guesses[slots], known[slots], seen[:, slots])
            if np.median(scores) < _CONVINCING:
                return


def _mend(scheme: Scheme, guesses: Array, scores: Array) -> None:
    """Corrects a polynomial's weakest slots, if other values there make all of it small."""
    rows, pivots = echelon(RING.inverse_ntt(np.eye(N, dtype=int)[np.argsort(scores)[:_MENDED]]), Q)
    values = np.array([*itertools.product(range(-scheme.eta, scheme.eta + 1), repeat=_MENDED)])
    guessed = RING.inverse_ntt(guesses)
    tried = RING.centre(guessed + (values - guessed[pivots]) @ rows)
    for small in tried[np.abs(tried).max(axis=1) <= scheme.eta]:
        guesses[:] = _transform(small)


def _attack(device: Device) -> Claim:
    scheme = SCHEMES[device.target.primitive]
    profile, guesses = _profile(device, scheme), np.arange(scheme.width * N)
    batches: list[tuple[Array, Array]] = []
    while device.left:
        # Each try has half as many traces again as the last.
        for _ in range(max(len(batches) // 2, 1)):
            batches += [_observe(device, scheme, profile)] if device.left else []
        known, seen = (np.concatenate(parts, axis=-1) for parts in zip(*batches, strict=True))
        _improve(scheme, guesses, known, seen)
        scores = _low_bits.score(RING, guesses, known, seen)
        for polynomial in zip(guesses.reshape(-1, N), scores.reshape(-1, N), strict=True):
            _mend(scheme, *polynomial)
        s1 = RING.inverse_ntt(guesses.reshape(-1, N))
        if (sk := _mldsa.key_from(scheme, _mldsa.public_key(device), s1)) is not None:
            return Claim(sk.tobytes())
    return Claim(notes=["no guess fits the public key"])


SCENARIOS = (
    scenario(
        name="pointwise-cpa",
        channel="power",
        summary="Correlates the products of the transforms of s1 and the challenge, bit by bit.",
        primitives=tuple(SCHEMES),
        attack=_attack,
        runs=576,
        countermeasure="masked",
    ),
)

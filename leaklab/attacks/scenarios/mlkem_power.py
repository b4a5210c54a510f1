"""Correlation on the base multiplication of ML-KEM's decryption.

Each coefficient of ŝ is multiplied by the two of û in its slot, and each reduced product leaks
apart from the others. So a coefficient has q guesses. A copy of the device shows when the products
leak. Against shuffling the attack adds the samples of all slots; against masking, at the second
order, it multiplies those of the two shares. A product and its negative then look alike, so that
gives each coefficient only up to its sign.
"""

from __future__ import annotations

import functools
from dataclasses import dataclass

import numpy as np

from leaklab._bits import hamming_weight
from leaklab._runtime import Array
from leaklab.attacks.playing.device import Device
from leaklab.attacks.playing.scenario import Claim, GaveUp, Scenario, Truth
from leaklab.attacks.scenarios import _mlkem
from leaklab.targets.mlkem.model import RING, SCHEMES, N, Q, Scheme, packed, polynomials

_PROFILING_TRACES, _FIRST_TRACES, _BATCH = 128, 8, 512
#: It generates the residues other than zero.
_GENERATOR = 3
#: A product with zero leaks nothing. That is the verdict where the best guess accounts for less
#: than this share of the leakage seen on the copy.
_WEAKEST = 0.55


@functools.cache
def _leakage(order: int) -> Array:
    """By the residue of a product: its weight in a register, less the mean.

    At the second order, the mean product of those of its two shares.
    """
    weights = hamming_weight(RING.centre(np.arange(Q)).astype(np.int32).view(np.uint32))
    spectrum = np.fft.rfft(weights - weights.mean()) / Q
    leakage: Array = Q * np.fft.irfft(spectrum**order, Q)
    return leakage


def _operands(scheme: Scheme, c: Array) -> Array:
    """Rows × (k · n) × the two coefficients of û that each of ŝ is multiplied by."""
    u = RING.ntt(scheme.decompressed(c)[0]).reshape(len(c), -1).astype(np.int16)
    return np.stack([u, u[:, np.arange(u.shape[1]) ^ 1]], axis=-1)


@dataclass(frozen=True)
class _Points:
    """Where each of the (k · n) × 2 products leaks in ``window``, and how much for each bit."""

    window: str
    #: With a first axis for the shares.
    samples: Array
    gains: Array
    #: Signal over noise. A compiler may fuse a product with a sum, and then it hardly shows.
    weights: Array


def _profile(device: Device, scheme: Scheme) -> _Points:
    """On the copy, with its masks and shuffling switched off."""
    copy, masked = device.copy(), device.target.variant == "masked"
    copy.without_noise()
    s = device.random.integers(0, Q, (_PROFILING_TRACES, scheme.k, N))
    inputs = copy.target.operation("decaps").inputs
    chosen = {one.name: np.zeros(one.size, np.uint8) for one in inputs if one.role == "random"}
    chosen["dk"] = _mlkem.with_secrets(copy, s)
    window = "mlkem_inner_product" if masked else "mlkem_multiply_secret"
    traces, seen = copy.traces("decaps", chosen, window=window)
    # Decryption makes one of the k + 2 inner products, for one share after the other.
    traces = traces[:, : traces.shape[1] // (scheme.k + 2)] if masked else traces
    traces = traces - traces.mean(axis=0)
    # The typical activity stands in for the noise, which would drown a faint sample.
    spread = np.linalg.norm(traces, axis=0)
    spread = np.hypot(spread, spread.mean() / 2)

    products = s.reshape(len(s), -1, 1) * _operands(scheme, seen["c"]) % Q
    predicted = _leakage(1)[products].reshape(len(s), -1).astype(np.float32)
    predicted -= predicted.mean(axis=0)
    parts = np.array_split(predicted, 16, axis=1)
    best = np.hstack([np.abs(part.T @ traces / spread).argmax(axis=1) for part in parts])
    gains = (predicted * traces[:, best]).sum(axis=0) / (predicted**2).sum(axis=0)
    explained = (gains * np.linalg.norm(predicted, axis=0) / spread[best]) ** 2
    shares = [best, (best + traces.shape[1] // 2) % traces.shape[1]] if masked else [best]
    samples, weights = np.reshape(shares, (len(shares), -1, 2)), explained / (1 - explained)
    return _Points(window, samples, gains.reshape(-1, 2), weights.reshape(-1, 2))


class _Correlation:
    """Sums by the logarithm of the known operand, in which trying every guess is a convolution."""

    def __init__(self, weights: Array, order: int) -> None:
        self._powers = np.array([pow(_GENERATOR, k, Q) for k in range(Q - 1)])
        self._predicted = _leakage(order)[self._powers]
        self._sums, self._counts = np.zeros((2, len(weights), Q))
        self._weights = weights

    def add(self, operands: Array, leaked: Array) -> None:
        """Takes rows × coefficients × 2 of each."""
        bins = (operands + Q * np.arange(len(self._sums))[:, None]).ravel()
        weights = np.broadcast_to(self._weights, operands.shape).ravel()
        for total, added in ((self._sums, weights * leaked.ravel()), (self._counts, weights)):
            total += np.bincount(bins, added, total.size).reshape(-1, Q)

    def _for_each_guess(self, bins: Array, table: Array) -> Array:
        return np.fft.irfft(np.fft.rfft(bins[:, self._powers]).conj() * np.fft.rfft(table))

    def best(self) -> Array:
        """The best guess at each coefficient."""
        covariance = self._for_each_guess(self._sums, self._predicted)
        variance = np.maximum(self._for_each_guess(self._counts, self._predicted**2), 1e-9)
        best = np.arange(len(variance)), (covariance / np.sqrt(variance)).argmax(axis=1)
        return np.where(covariance[best] > _WEAKEST * variance[best], self._powers[best[1]], 0)


def _leaked(device: Device, points: _Points, count: int, order: int) -> tuple[Array, Array]:
    """The ciphertexts of ``count`` runs, and what leaked of each product, in bits."""
    rising, index = np.unique(points.samples, return_inverse=True)
    traces, seen = device.traces("decaps", count=count, window=points.window, samples=rising)
    traces -= traces.mean(axis=0)
    shares = traces[:, index.reshape(points.samples.shape)] / points.gains
    leaked = shares.prod(axis=1) if order == 2 else shares[:, 0]
    if device.target.variant == "shuffled":
        slots = leaked.reshape(count, -1, N // 2, 4)
        leaked = np.broadcast_to(slots.sum(axis=2, keepdims=True), slots.shape)
    return seen["c"], leaked


def _add_traces(
    device: Device, points: _Points, correlation: _Correlation, count: int, order: int
) -> None:
    for part in np.array_split(np.arange(count), -(-count // _BATCH)):
        c, leaked = _leaked(device, points, len(part), order)
        correlation.add(_operands(SCHEMES[device.target.primitive], c), leaked)


def _first_order(device: Device) -> Claim:
    points = _profile(device, SCHEMES[device.target.primitive])
    correlation = _Correlation(points.weights, 1)
    while device.left:
        # Each attempt has half as many traces again as the last.
        more = min(max((device.budget - device.left) // 2, _FIRST_TRACES), device.left)
        _add_traces(device, points, correlation, more, 1)
        if won := _mlkem.claim(device, correlation.best().reshape(-1, N)):
            return won
    return Claim(notes=["no guess fits the public key"])


def _magnitudes(transformed: Array) -> bytes:
    return packed(np.abs(RING.centre(transformed)).reshape(1, -1)).tobytes()


def _second_order(device: Device) -> Claim:
    if device.target.variant != "masked":
        raise GaveUp("there are no shares to combine")
    points = _profile(device, SCHEMES[device.target.primitive])
    correlation = _Correlation(points.weights, 2)
    _add_traces(device, points, correlation, device.left, 2)
    return Claim(
        recovered={"magnitudes": _magnitudes(correlation.best())},
        bits_left=SCHEMES[device.target.primitive].k * N,
        notes=["it looks for the secret's transform up to the sign of each coefficient"],
    )


def _judge_magnitudes(claim: Claim, truth: Truth) -> bool:
    s = np.frombuffer(truth.keys.secret["dk"], np.uint8, SCHEMES[truth.primitive].vector_size)
    return claim.recovered["magnitudes"] == _magnitudes(polynomials(s[None]))


_scenario = functools.partial(
    Scenario,
    channel="power",
    primitives=tuple(SCHEMES),
    keys=_mlkem.keys,
    withheld=("k",),
)

SCENARIOS = (
    _scenario(
        name="basemul-cpa",
        summary="Correlates the products of the secret's and the ciphertext's transforms.",
        attack=_first_order,
        judge=_mlkem.judge,
        runs=300,
        countermeasure="masked",
    ),
    _scenario(
        name="basemul-second-order-cpa",
        summary="The same on two shares. It finds the secret's transform, but for its signs.",
        attack=_second_order,
        judge=_judge_magnitudes,
        runs=1000,
        breaks="masked",
        countermeasure=None,
    ),
)

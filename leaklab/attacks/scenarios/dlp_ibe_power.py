"""Correlation on the pointwise product of DLP's decryption.

A slot of the key's transform has q values, too many to try. But Montgomery's reduction starts with
the low word of a product, whose low bits depend only on the key's low bits. So the attack guesses a
few bits at a time, and keeps the best guesses. Against shuffling it first works out, from how the
known operands leak, which turn of the loop took which slot.
"""

from __future__ import annotations

import itertools
from dataclasses import dataclass

import numpy as np

from leaklab._bits import hamming_weight
from leaklab._runtime import Array
from leaklab.attacks.playing.device import Device
from leaklab.attacks.playing.scenario import Claim, Scenario
from leaklab.attacks.scenarios import _dlp_ibe
from leaklab.targets.dlp.parameters import SEED_BYTES
from leaklab.targets.dlp_ibe.model import SCHEMES, Scheme
from leaklab.targets.lattice.rings import Ring

_WINDOW = "ntt_multiply"
_PROFILING_TRACES, _FIRST_TRACES, _BATCH = 64, 128, 128
_SOUGHT_TURNS = _PROBED_SLOTS = 16
_STEP_BITS, _BEAM = 2, 32
#: A slot with less than this share of the median fit gets a wide beam, but only one in so many.
_POOR_FIT, _WIDE_BEAM, _SLOTS_PER_RETRY = 0.75, 1024, 32
#: Rounds of making the chances of each slot, and of each turn, add up to 1.
_BALANCINGS = 8
#: The part of a slot's surprise in one run that goes into what is expected of it.
_LEARNING = 0.03


def _words(values: Array) -> Array:
    return values.astype(np.uint32)


def _transformed(scheme: Scheme, c: Array) -> Array:
    return scheme.ring.centre(scheme.ring.ntt(scheme.split(c)[0]))


def _low_words(ring: Ring, low: Array) -> list[Array]:
    """A product's low word, the multiple of q that cancels it, and the change between the two."""
    multiple = low * np.uint32(pow(ring.q, -1, 1 << 32))
    return [multiple, low, low ^ multiple]


def _all_words(ring: Ring, products: Array) -> list[Array]:
    return [*_low_words(ring, _words(products)), _words(ring.montgomery(products))]


def _known_leakage(ring: Ring, u_hat: Array) -> Array:
    """Along a new last axis, the weights of and distances between the words of a known operand."""
    wide = u_hat * pow(4, 32, ring.q)
    words = [*_all_words(ring, wide), _words(u_hat), _words(wide >> 32)]
    words += [a ^ b for a, b in itertools.combinations(words, 2)]
    return hamming_weight(np.stack(words, axis=-1)).astype(np.float32) - 16


@dataclass(frozen=True)
class _Profile:
    #: Turns × the samples of one.
    samples: Array
    #: From a turn's samples to the weights of :func:`_all_words`.
    reading: Array
    #: From a turn's samples, and from :func:`_known_leakage`, to the same but for white noise.
    whitening: Array
    known: Array


def _centred(a: Array) -> Array:
    flat = a.reshape(-1, a.shape[-1]).astype(np.float64)
    return np.asarray(flat - flat.mean(axis=0))


def _loop(traces: Array, weights: Array) -> Array:
    """The samples of each turn: those around the evenly spaced ones in which ``weights`` leak."""
    traces, length, count = _centred(traces), traces.shape[1], weights.shape[1]
    fit = _centred(weights[:, :_SOUGHT_TURNS]).T @ traces / (np.linalg.norm(traces, axis=0) + 1e-9)
    found = []
    for period in range(1, (length - 1) // (count - 1) + 1):
        starts = length - (count - 1) * period
        total = np.sum([row[turn * period :][:starts] for turn, row in enumerate(fit)], axis=0)
        found.append((total.max(), total.argmax(), period))
    _, first, period = max(found)
    samples = first - 2 * period // 3 + np.arange(count * period).reshape(count, period)
    return np.asarray(samples.clip(0, length - 1))


def _profile(device: Device, scheme: Scheme) -> _Profile:
    """On the copy, with its masks and shuffling switched off."""
    copy, ring = device.copy(), scheme.ring
    key = device.random.integers(ring.q, size=(_PROFILING_TRACES, ring.n))
    inputs = copy.target.operation("decrypt").inputs
    chosen = {one.name: np.zeros(one.size, np.uint8) for one in inputs if one.role == "random"}
    chosen["sk"] = ring.pack(ring.inverse_ntt(key))
    exact = device.copy()
    exact.without_noise()
    traces, seen = exact.traces("decrypt", chosen, window=_WINDOW)
    u_hat = _transformed(scheme, seen["c"])
    products = ring.centre(key) * ring.to_montgomery(u_hat)
    weights = hamming_weight(np.stack(_all_words(ring, products), axis=-1))
    # Only the first call counts, where there is one for each share or each computation.
    calls = 2 if device.target.variant in ("masked", "ced") else 1
    samples = _loop(traces[:, : traces.shape[1] // calls], weights[..., 0])

    turns = _centred(_turns(copy, {**chosen, "c": seen["c"]}, samples))
    reading = np.linalg.lstsq(turns, _centred(weights), rcond=None)[0]
    features = _centred(_known_leakage(ring, u_hat))
    known = np.linalg.lstsq(features, turns, rcond=None)[0]
    spread, axes = np.linalg.eigh(np.cov((turns - features @ known).T))
    whitening = axes / np.sqrt(np.maximum(spread, 1))
    return _Profile(samples, reading, whitening, known @ whitening)


def _turns(device: Device, chosen: dict[str, Array], samples: Array) -> Array:
    """Rows × turns × samples."""
    rising, index = np.unique(samples, return_inverse=True)
    traces, _ = device.traces("decrypt", chosen, window=_WINDOW, samples=rising)
    return np.asarray(traces[:, index.reshape(samples.shape)])


class _Reader:
    """Measures the victim."""

    def __init__(self, device: Device, scheme: Scheme) -> None:
        self._device, self._scheme, self._profile = device, scheme, _profile(device, scheme)
        #: What each slot's address and key add to its turn, which shuffled runs teach bit by bit.
        self._offsets = np.zeros(self._profile.samples.shape, np.float32)

    def _unshuffled(self, turns: Array, known: Array) -> Array:
        """One run's reading of each slot: the turns' mean, by the chance that it was there."""
        seen = (turns @ self._profile.whitening).astype(np.float32)
        expected = ((known - known.mean(axis=0)) @ self._profile.known).astype(np.float32)
        expected += self._offsets
        fit = expected @ seen.T - (expected**2).sum(axis=1, keepdims=True) / 2
        chances = np.exp(np.maximum(fit - fit.max(axis=0), -40))
        by_turn = np.ones(len(turns), np.float32)
        for _ in range(_BALANCINGS):
            by_turn = 1 / (1 / (chances @ by_turn) @ chances)
        chances *= by_turn
        chances /= chances.sum(axis=1, keepdims=True)
        self._offsets += _LEARNING * (chances @ seen - expected)
        return np.asarray(chances @ (turns @ self._profile.reading).astype(np.float32))

    def measure(self, count: int) -> tuple[Array, Array]:
        """The known factors and the readings of ``count`` honest ciphertexts, by row and slot."""
        device, ring = self._device, self._scheme.ring
        coins = device.random.integers(256, size=(count, SEED_BYTES + ring.n // 8), dtype=np.uint8)
        seed, m = np.split(coins, [SEED_BYTES], axis=1)
        c = self._scheme.encrypt(*_dlp_ibe.recipient(device), m, seed)
        turns = _turns(device, {"c": c}, self._profile.samples)
        u_hat = _transformed(self._scheme, c)
        if device.target.variant != "shuffled":
            return ring.to_montgomery(u_hat), turns @ self._profile.reading
        known = _known_leakage(ring, u_hat)
        readings = _centred(
            np.array(list(map(self._unshuffled, turns - turns.mean(axis=0), known)))
        )
        # Turns were chosen for resembling the known words, which would favour guesses such as 1.
        known = _centred(known)
        readings -= known @ np.linalg.lstsq(known.T @ known, known.T @ readings, rcond=None)[0]
        return ring.to_montgomery(u_hat), readings.reshape(count, ring.n, -1)


def _fit(words: list[Array], readings: Array) -> Array:
    """For each guess, how well the weights of its words correlate with their readings."""
    predicted = hamming_weight(np.stack(words, axis=1)).astype(np.float32)
    predicted -= predicted.mean(axis=2, keepdims=True)
    predicted = predicted.reshape(len(predicted), -1)
    energy = np.einsum("ij,ij->i", predicted, predicted)
    return np.asarray(predicted @ readings[: len(words)].ravel() / np.sqrt(energy + 1))


def _best_slot(ring: Ring, factors: Array, readings: Array, beam: int) -> tuple[float, int]:
    """The best fit and its value.

    A number and its double have much the same low words, so this finds the odd part first.
    """
    guesses, low = _words(np.ones(1)), _words(factors)
    for done in range(1, ring.bits, _STEP_BITS):
        guesses = (guesses[:, None] | np.arange(1 << _STEP_BITS, dtype=np.uint32) << done).ravel()
        if len(guesses) > beam:
            words = _low_words(ring, guesses[:, None] * (low << 32 - done - _STEP_BITS))
            guesses = guesses[np.argsort(-_fit(words, readings))[:beam]]
    on_top = guesses[:, None] << np.arange(32 - ring.bits, 32, dtype=np.uint32)
    signed = np.unique(on_top.view(np.int32) >> 32 - ring.bits).astype(np.int64)
    parts = np.array_split(signed[:, None], beam // _BEAM)
    fits = np.concatenate([_fit(_all_words(ring, part * factors), readings) for part in parts])
    return float(fits.max()), int(signed[fits.argmax()])


def _solved(ring: Ring, factors: Array, readings: Array) -> Array:
    """Every slot. A few values fall out of the beam early, and their slots then fit far worse."""
    by_slot = np.ascontiguousarray((readings - readings.mean(axis=0)).transpose(1, 2, 0), "f4")
    best = [_best_slot(ring, *slot, _BEAM) for slot in zip(factors.T, by_slot, strict=True)]
    fits = np.array([fit for fit, _ in best])
    for slot in np.argsort(fits)[: len(best) // _SLOTS_PER_RETRY]:
        if fits[slot] < _POOR_FIT * np.median(fits):
            wider = _best_slot(ring, factors[:, slot], by_slot[slot], _WIDE_BEAM)
            best[slot] = max(best[slot], wider)
    return np.array([value for _, value in best])


def _attack(device: Device) -> Claim:
    scheme = SCHEMES[device.target.primitive]
    ring, reader, batches = scheme.ring, _Reader(device, scheme), []
    while device.left:
        # Each attempt has twice the traces of the last.
        more = min(max(device.budget - device.left, _FIRST_TRACES), device.left)
        for part in np.array_split(np.arange(more), -(-more // _BATCH)):
            batches.append(reader.measure(len(part)))
        factors, readings = (np.concatenate(parts) for parts in zip(*batches, strict=True))
        # Solving every slot is dear, and hopeless while a few change with the traces used.
        probes = [
            _solved(ring, factors[:rows, :_PROBED_SLOTS], readings[:rows, :_PROBED_SLOTS])
            for rows in (len(factors), 3 * len(factors) // 4 + 1)
        ]
        if np.count_nonzero(probes[0] != probes[1]) > 1:
            continue
        sk = ring.pack(ring.inverse_ntt(_solved(ring, factors, readings)))[None]
        if _dlp_ibe.fits(device, sk):
            return Claim(sk.tobytes())
    return Claim(notes=["no guess fits the identity"])


SCENARIOS = (
    Scenario(
        name="product-cpa",
        channel="power",
        summary="Correlates the products of the key's and the ciphertext's transforms, bit by bit.",
        primitives=tuple(SCHEMES),
        keys=_dlp_ibe.keys,
        attack=_attack,
        judge=lambda claim, truth: claim.key == truth.keys.secret["sk"],
        runs=1024,
        withheld=("m",),
        countermeasure="masked",
    ),
)

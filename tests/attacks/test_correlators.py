"""Every way of correlating, against Pearson's formula in float64."""

import dataclasses
import pickle

import numpy as np
import pytest

from leaklab import _native
from leaklab._bits import hamming_weight
from leaklab.attacks.power.correlators import ProductCorrelator, XorCorrelator
from leaklab.attacks.power.direct import DirectCorrelator
from leaklab.attacks.power.models import predictor
from leaklab.attacks.power.ranking import Ranking
from leaklab.captures.arrays import ArrayTraces
from leaklab.targets.aes128 import model
from leaklab.targets.points import attack_point, attack_points

ROWS, SAMPLES = 200, 75
WEIGHTS = np.array([value.bit_count() for value in range(256)])
SBOX = attack_point("aes128.sbox")
POINTS = {
    "xor": SBOX,
    "distance": attack_point("aes128.last-round-hd"),
    "nibbles": dataclasses.replace(SBOX, parts=3, bits=4, known=lambda rows: rows[:, :3] & 15),
    "addition": dataclasses.replace(SBOX, intermediate=lambda known, guess: known + guess),
}


def recording(point, dtype):
    rng = np.random.default_rng(1)
    traces = rng.normal(30_000, 4, (ROWS, SAMPLES)).astype(dtype)
    traces[:, 3] = 30_000.1
    lengths = rng.choice([10, 40, 41, 70, SAMPLES], ROWS)
    lengths[:50] = np.minimum(lengths[:50], 41)
    data = {point.field: rng.integers(0, 256, (ROWS, 16), np.uint8), "length": lengths}
    return ArrayTraces(traces, data)


def reference(source, point):
    """Scores as samples × parts × guesses."""
    known = source.field(point.field)
    guesses = np.arange(point.guesses, dtype=np.uint8)
    values = point.intermediate(point.known(known)[:, :, None], guesses)
    if point.neighbour:
        values = values ^ point.neighbour(known)[:, :, None]
    scores = np.zeros((SAMPLES, point.parts, point.guesses))
    lengths, traces = source.field("length"), source.read().astype(np.float64)
    for length in np.unique(lengths)[::-1]:
        x, h = traces[lengths >= length, :length], WEIGHTS[values[lengths >= length]]
        x[:, 3] = np.nan
        x, h = (x - x.mean(axis=0)) / x.std(axis=0), (h - h.mean(axis=0)) / h.std(axis=0)
        scores[:length] = np.tensordot(x, h, (0, 0)) / len(x) * np.sqrt(len(x) - 1)
    return np.nan_to_num(scores)


EVERY_ROW = range(ROWS)


def accumulate(source, point, rows=EVERY_ROW, jobs=None, direct=False):
    weights = predictor(point)
    summing = XorCorrelator if weights.follows_xor else ProductCorrelator
    sums = (DirectCorrelator if direct else summing)(weights, "correlation", source.dtype, 0, jobs)
    for top in rows[::25]:
        for across in (range(45), range(45, SAMPLES)):
            for batch in source.batches(range(top, top + 25), across):
                sums.update(batch)
    return sums


def rank(sums, point):
    ranking = Ranking(point.parts, point.guesses)
    for peaks in sums.result():
        ranking.update(peaks)
    return ranking


def assert_peaks(ranking, expected):
    np.testing.assert_allclose(np.abs(ranking.scores), np.abs(expected).max(axis=0), atol=1e-9)
    at_peaks = np.take_along_axis(expected, ranking.places[None, ..., 0], axis=0)[0]
    np.testing.assert_allclose(ranking.scores, at_peaks, atol=1e-9)


@pytest.mark.parametrize("dtype", ["int16", "float32", "float64"])
@pytest.mark.parametrize("name", POINTS)
def test_peaks_match_pearson(simd, name, dtype):
    point = POINTS[name]
    source = recording(point, dtype)
    assert_peaks(rank(accumulate(source, point), point), reference(source, point))


@pytest.mark.parametrize("name", POINTS)
def test_direct_peaks_match_pearson(name):
    point = POINTS[name]
    source = recording(point, "int16")
    assert_peaks(rank(accumulate(source, point, direct=True), point), reference(source, point))


@pytest.mark.parametrize("direct", [False, True])
@pytest.mark.parametrize("name", ["xor", "distance"])
def test_merged_parts_equal_the_whole(name, direct):
    point = POINTS[name]
    source = recording(point, "float32")
    sums = accumulate(source, point, range(50), direct=direct)
    sums.merge(
        pickle.loads(pickle.dumps(accumulate(source, point, range(50, ROWS), direct=direct)))
    )
    assert_peaks(rank(sums, point), reference(source, point))


def test_tier_and_threads_change_no_bit(simd):
    source = recording(SBOX, "float64")
    found = rank(accumulate(source, SBOX, jobs=3), SBOX).scores
    _native.limit_simd("portable")
    np.testing.assert_array_equal(found, rank(accumulate(source, SBOX, jobs=1), SBOX).scores)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.uint32, np.uint64])
def test_hamming_weight(dtype):
    values = np.random.default_rng(2).integers(0, np.iinfo(dtype).max, 2000, dtype, endpoint=True)
    assert hamming_weight(values).tolist() == [int(value).bit_count() for value in values]


def test_the_points_predict_the_states_of_fips_197():
    """Appendix B: round 1 after SubBytes, and the start of round 10."""
    assert [name for name in attack_points() if name.startswith("aes128.")] == [
        "aes128.sbox",
        "aes128.last-round-hd",
    ]
    key, plaintext, substituted, last = (
        np.frombuffer(bytes.fromhex(text), np.uint8)[None]
        for text in (
            "2b7e151628aed2a6abf7158809cf4f3c",
            "3243f6a8885a308d313198a2e0370734",
            "d42711aee0bf98f1b8b45de51e415230",
            "eb40f21e592e38848ba113e71bc342d2",
        )
    )
    assert (SBOX.intermediate(SBOX.known(plaintext), key) == substituted).all()
    point, ciphertext = POINTS["distance"], model.encrypt(key, plaintext)
    subkey = model.round_keys(key)[10]
    toggled = point.intermediate(point.known(ciphertext), subkey) ^ point.neighbour(ciphertext)
    assert (toggled == (last ^ ciphertext)[:, model.SHIFT_ROWS]).all()
    assert (point.key(subkey[0]) == key).all()


@pytest.mark.parametrize("numpy_counts", [True, False])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.uint32, np.uint64])
def test_weights_are_counts_of_bits_in_the_same_type(dtype, numpy_counts, monkeypatch):
    if not numpy_counts:
        monkeypatch.delattr(np, "bitwise_count", raising=False)
    most = np.iinfo(dtype).max
    values = np.random.default_rng(1).integers(0, most, 500, dtype)
    values[:2] = 0, most
    weights = hamming_weight(values)
    assert weights.dtype == dtype
    assert weights.tolist() == [value.bit_count() for value in values.tolist()]

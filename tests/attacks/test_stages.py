"""Staged points, on made-up leaks of the kinds that lightweight ciphers have."""

import dataclasses
import functools
import itertools
import types

import numpy as np
import pytest

from leaklab._bits import hamming_weight
from leaklab.analysis import snr, tvla
from leaklab.attacks import cpa, dpa, lra, profile
from leaklab.attacks.finishing import attempt
from leaklab.attacks.staged import columns, correlation
from leaklab.attacks.staged.beam import walk
from leaklab.captures.arrays import ArrayTraces
from leaklab.errors import InputError
from leaklab.evaluation import key_rank, score
from leaklab.targets.points import any_point
from leaklab.targets.present80 import model
from leaklab.targets.stages import Stage

SBOX = any_point("present80.sbox")
KEY = np.frombuffer(bytes.fromhex("9d2be4710c58a36ff1c7"), np.uint8)
PLAINTEXT = np.random.default_rng(1).integers(256, size=(600, 8), dtype=np.uint8)
CIPHERTEXT = model.encrypt(KEY[None], PLAINTEXT)


def traces_of(leaks, noise=0.5, rows=600, **more):
    """``leaks`` with four samples of noise before them."""
    samples = np.pad(leaks.astype(float), ((0, 0), (4, 0)))
    samples += np.random.default_rng(2).normal(0, noise, samples.shape)
    data = {"plaintext": PLAINTEXT, "ciphertext": CIPHERTEXT, "key": np.tile(KEY, (600, 1)), **more}
    return ArrayTraces(samples[:rows], {n: v[:rows] for n, v in data.items() if v is not None})


def two_rounds():
    state, leaks = model.words(PLAINTEXT), []
    for key in model.round_keys(KEY[None])[:2]:
        leaks.append(hamming_weight(model.nibbles(state := model.substitute(state ^ key))))
        state = model.permute(state)
    return np.hstack(leaks).astype(float)


@pytest.fixture
def attack(monkeypatch):
    """Attacks stages that give the first bytes of the key; the rest are given, or searched."""

    def run(stages, first_bytes, traces, searched=0, **options):
        def keys(found):
            start, rows = first_bytes(found), np.tile(KEY, (256**searched, 1))
            rows[:, : len(start)] = start
            rows[:, 9] ^= np.arange(len(rows), dtype=np.uint8)[::-1]
            return rows

        point = dataclasses.replace(SBOX, stages=tuple(stages), keys=keys)
        monkeypatch.setattr(attempt, "any_point", lambda name: point)
        return cpa(traces, point.name, **options)

    return run


def byte_stage(index, predict, **more):
    return Stage(subkey=f"byte_{index}", parts=1, bits=8, predict=predict, **more)


def xor(rows, found, guess):
    return rows["plaintext"][:, :1, None] ^ guess


@pytest.mark.parametrize("method", [cpa, lra])
@pytest.mark.parametrize("polarity", [1, -1])
def test_two_rounds_give_the_key_at_either_polarity(method, polarity, tmp_path):
    result = method(traces_of(polarity * two_rounds()), SBOX.name)
    assert (result.key, result.verified, result.bits_left) == (KEY.tobytes(), True, 0)
    assert [part.sample for part in result.parts] == list(range(4, 25))
    assert result.recovered["round_key_1"] == KEY[:8].tobytes().hex()
    result.plot(tmp_path / "stages.png")


def test_scores_are_correlations():
    traces = traces_of(two_rounds())
    result = cpa(traces, SBOX.name)
    predicted = hamming_weight(model.SBOX[(PLAINTEXT[:, :1] >> 4) ^ np.arange(16)])
    expected = np.corrcoef(predicted.T, traces.read().T)[:16, 16:].max(axis=1)
    assert result.scores[0] == pytest.approx(expected, abs=1e-5)


def test_one_bit_of_the_sbox_is_enough_for_dpa():
    assert dpa(traces_of(two_rounds()), SBOX.name, bit=2).parts[0].sample == 4


def test_a_wrong_peak_in_one_stage_is_put_right_by_the_next():
    leaks = two_rounds()
    ghost = 2 * hamming_weight(model.SBOX[(PLAINTEXT[:, :1] >> 4) ^ (KEY[0] >> 4 ^ 5)])
    result = cpa(traces_of(np.hstack([leaks, ghost])), SBOX.name)
    assert result.key == KEY.tobytes()
    assert result.parts[0].runner_up_score > result.parts[0].score


def test_a_narrow_beam_stops_at_a_peak_that_a_wider_one_gets_past():
    ghost = 2 * hamming_weight(model.SBOX[(PLAINTEXT[:, :1] >> 4) ^ (KEY[0] >> 4 ^ 5)])
    traces = traces_of(np.hstack([two_rounds(), ghost]))
    assert [cpa(traces, SBOX.name, paths=paths).verified for paths in (1, 6)] == [False, True]
    with pytest.raises(InputError, match="paths must be"):
        cpa(traces, SBOX.name, paths=0)
    with pytest.raises(InputError, match="has no stages"):
        cpa(np.ones((4, 4)), "aes128.sbox", plaintext=np.ones((4, 16), np.uint8), paths=1)


def test_carries_and_ties_are_carried_from_stage_to_stage(attack):
    """(p ^ k0) + (q + k1) in 16 bits: the first stage cannot tell k0 from its complement."""
    p, q = PLAINTEXT[:, :1, None], PLAINTEXT[:, 1:2, None]

    def low(rows, found, guess):
        return (p ^ found[0][0]) + guess

    def high(rows, found, guess):
        carry = (p ^ found[0][0]).astype(int) + found[1][0] > 255
        return q + guess + carry

    stages = [byte_stage(0, xor), byte_stage(1, low), byte_stage(2, high)]
    right = tuple(KEY[i : i + 1] for i in range(3))
    leaks = [
        hamming_weight(s.predict({"plaintext": PLAINTEXT}, right, k))[:, 0]
        for s, k in zip(stages, right, strict=True)
    ]
    result = attack(stages, np.concatenate, traces_of(np.hstack(leaks)), searched=1)
    assert (result.key, result.parts[0].ties) == (KEY.tobytes(), (KEY[0] ^ 0xFF,))
    assert result.enumerated >= 256


def test_single_bits_in_turn_need_their_sign_and_their_place(attack):
    """Each known bit leaks by itself too, earlier and more strongly, and fits the guess 0."""
    known, secret = np.unpackbits(PLAINTEXT[:, :2], axis=1), np.unpackbits(KEY[:2])
    traces = traces_of(np.hstack([3 * known, known ^ secret]))
    stages = [
        Stage(
            subkey=f"bit_{i}",
            parts=1,
            bits=1,
            predict=lambda rows, found, guess, i=i: known[:, i, None, None] ^ guess,
            signed=True,
            where=lambda peaks: slice(peaks[-1][0] + 1 if peaks else 20, None),
        )
        for i in range(16)
    ]
    pack = lambda found: np.packbits(np.concatenate(found))  # noqa: E731
    assert attack(stages, pack, traces).key == KEY.tobytes()
    anywhere = [dataclasses.replace(stage, where=None) for stage in stages]
    assert attack(anywhere, pack, traces).key is None


def test_decoys_keep_a_known_value_from_fitting_a_guess(attack):
    p = PLAINTEXT[:, :1]
    traces = traces_of(
        np.hstack([4 * hamming_weight(p), hamming_weight(p + KEY[0])]), ciphertext=None
    )
    stage = byte_stage(0, lambda rows, found, guess: p[..., None] + guess)
    assert attack([stage], np.concatenate, traces).parts[0].guess == 0
    stage = dataclasses.replace(stage, decoys=lambda rows, found: p)
    assert attack([stage], np.concatenate, traces).parts[0].guess % 128 == KEY[0] % 128


def test_parts_that_share_bits_are_combined(attack):
    """Three parts guess one byte, and two outvote the one that leaks another."""
    leaked = np.array([KEY[0], KEY[0], 7], np.uint8)
    stage = Stage(
        subkey="thrice",
        parts=3,
        bits=8,
        predict=lambda rows, found, guess: rows["plaintext"][:, :3, None] + guess,
        combine=lambda scores: ([guess] * 3 for guess in np.argsort(-scores.sum(axis=0))),
    )
    traces = traces_of(hamming_weight(PLAINTEXT[:, :3] + leaked))
    result = attack([stage], lambda found: found[0][2:], traces)
    assert (result.key, result.enumerated) == (KEY.tobytes(), 0)


def test_sums_by_class_equal_plain_products(attack, monkeypatch):
    traces = traces_of(hamming_weight(PLAINTEXT[:, :1] ^ KEY[0]))
    taken, classes = [], correlation._classes
    monkeypatch.setattr(correlation, "_WIDE", 1)
    monkeypatch.setattr(correlation, "_classes", lambda w: taken.append(classes(w)) or taken[-1])
    summed = attack([byte_stage(0, xor)], np.concatenate, traces)
    monkeypatch.setattr(correlation, "_classes", lambda weights: None)
    plain = attack([byte_stage(0, xor)], np.concatenate, traces)
    assert taken and all(taken) and summed.scores == pytest.approx(plain.scores, abs=1e-5)


def test_traces_are_read_once_if_they_fit_and_give_the_same_if_not(monkeypatch):
    traces, reads = traces_of(two_rounds()), []
    batches = traces.batches
    monkeypatch.setattr(traces, "batches", lambda *a, **k: reads.append(1) or batches(*a, **k))
    kept = cpa(traces, SBOX.name)
    assert len(reads) == 1
    monkeypatch.setattr(columns, "KEPT_BYTES", 4 * 600 * 10)
    again = cpa(traces, SBOX.name)
    assert again.key == kept.key and again.scores == pytest.approx(kept.scores, abs=1e-5)
    assert len(reads) > 4 and "did not fit" in again.notes[-1]


def test_padding_offsets_and_broken_samples_change_nothing():
    lengths = np.where(np.arange(600) % 3, 36, 20)
    leaks = two_rounds() + 30_000
    leaks[5, -1] = np.nan
    one, other = (
        cpa(
            traces_of(np.where(np.arange(4, 36) < lengths[:, None], leaks, pad), length=lengths),
            SBOX.name,
        )
        for pad in (0, 1e9)
    )
    assert one.key == KEY.tobytes() and np.array_equal(one.scores, other.scores)
    assert "NaN" in one.notes[-1]


def test_sums_and_products_of_samples():
    values = model.nibbles(model.substitute(model.words(PLAINTEXT) ^ model.words(KEY[None, :8])))
    masks = np.random.default_rng(3).integers(16, size=values.shape, dtype=np.uint8)
    shares = np.stack([hamming_weight(masks), hamming_weight(values ^ masks)], axis=2)
    masked = traces_of(shares.reshape(600, -1), 0.1)
    assert cpa(masked, SBOX.name).recovered == {}
    assert cpa(masked, SBOX.name, reach=1).recovered["round_key_1"].count("?") < 8
    apart = np.stack([two_rounds() + (noise := 9.0 * np.tile(masks, 2)), -noise], axis=2)
    assert cpa(traces_of(apart.reshape(600, -1)), SBOX.name, integrate=2).key == KEY.tobytes()


@pytest.mark.parametrize("ciphertext", [CIPHERTEXT, None], ids=["checked", "unchecked"])
def test_noise_gives_no_key(ciphertext):
    result = cpa(traces_of(np.zeros((600, 200)), ciphertext=ciphertext), SBOX.name)
    assert (result.key, result.recovered) == (None, {}) and result.bits_left > 70
    assert "no higher than noise" in result.reasons[0]


def test_without_outputs_the_key_is_unverified():
    result = cpa(traces_of(two_rounds(), ciphertext=None), SBOX.name)
    assert (result.key, result.verified) == (KEY.tobytes(), None) and result.bits_left < 1


def test_inputs_that_cannot_give_a_key_say_so():
    fixed = traces_of(two_rounds(), plaintext=np.zeros((600, 8), np.uint8))
    assert cpa(fixed, SBOX.name).reasons == ("the plaintext never varies",)
    with pytest.raises(InputError, match="only cpa, dpa and lra"):
        profile(traces_of(two_rounds()), SBOX.name)
    with pytest.raises(InputError, match="intermediate alone"):
        cpa(traces_of(two_rounds()), SBOX.name, predict=lambda known, guess: known)
    assert cpa(traces_of(two_rounds()), SBOX.name, predict=int.bit_count).key == KEY.tobytes()


def test_scoring_counts_the_stages_after_a_wrong_one_as_unknown():
    traces = traces_of(two_rounds(), noise=1.5)
    scored = score(functools.partial(cpa, point=SBOX.name), traces, counts=[8, 300], repeats=2)
    assert scored.success_rate.tolist() == [0, 1] and scored.traces_to_disclosure == 300
    assert 50 < scored.rank_bits[0, 1] <= 80 and scored.rank_bits[1, 1] == 0
    first_only = cpa(traces_of(two_rounds()[:, :16]), SBOX.name)
    assert first_only.key is None and 5 < key_rank(first_only, KEY).bits <= 20


def test_snr_and_specific_tests_use_the_first_stage():
    traces = traces_of(two_rounds())
    assert snr(traces, SBOX.name).snr.argmax(axis=1).tolist() == list(range(4, 20))
    assert np.abs(tvla(traces, specific="present80.sbox:3:bit=1").t).argmax() == 7


def test_the_beam_lists_the_likeliest_paths_in_order():
    tables = np.random.default_rng(4).normal(0, 5, (17, 2, 4))
    stage = Stage(subkey="any", parts=2, bits=2, predict=xor)

    def table(found):
        return tables[1 + 4 * found[0][0] + found[0][1] if found else 0]

    def examine(index, paths):
        return [types.SimpleNamespace(log_likelihoods=table(path.found)) for path in paths]

    subkeys = list(itertools.product(range(4), repeat=2))
    every = [
        table(())[(0, 1), a].sum() + table((a,))[(0, 1), b].sum() for a in subkeys for b in subkeys
    ]
    totals = [path.total for path in walk([stage, stage], examine, 16, 20)]
    assert totals[:20] == pytest.approx(sorted(every, reverse=True)[:20])

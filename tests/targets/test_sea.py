"""SEA(96,8): its model, and the attacks on it and on its countermeasures."""

import json

import numpy as np
import pytest

from leaklab._bits import hamming_weight
from leaklab.attacks.solvers import fault_solver
from leaklab.captures import Experiment, run
from leaklab.targets.sea96_8 import model
from tests.support.ineffective import sifa_on_every_bit

SOLVER = fault_solver("sea96_8")
ONE_BIT = np.packbits(np.eye(96, dtype=np.uint8), axis=1)


def drawn(seed, rows=1):
    return np.random.default_rng(seed).integers(256, size=(2, rows, 12), dtype=np.uint8)


def rows_of(*texts):
    return np.array([list(bytes.fromhex(text)) for text in texts], np.uint8)


@pytest.fixture
def answers(shared):
    return json.loads((shared / "vectors" / "sea96_8.json").read_text())


def test_the_model_gives_the_known_answers_both_ways(answers):
    key, plaintext, ciphertext = (
        rows_of(*(vector[name] for vector in answers["vectors"]))
        for name in ("key", "plaintext", "ciphertext")
    )
    assert (model.encrypt(key, plaintext) == ciphertext).all()
    assert (model.decrypt(key, ciphertext) == plaintext).all()


def test_only_the_middle_subkey_parts_the_two_readings_of_the_schedule(answers):
    for vector in answers["vectors"]:
        subkeys = model.round_keys(rows_of(vector["key"]))
        subkeys[46] = subkeys[45]
        left, right = model.forward(model.halves(rows_of(vector["plaintext"])), subkeys)
        assert model.to_bytes(right, left).tobytes().hex() == vector["ciphertext_variant_b"]


def test_decryption_undoes_encryption():
    key, plaintext = drawn(1, 200)
    assert (model.decrypt(key, model.encrypt(key, plaintext)) == plaintext).all()


def test_the_formula_is_the_table():
    a, b, c = model.substitute(*(np.arange(8) >> bit & 1 for bit in range(3)))
    assert (a + 2 * b + 4 * c == model.SBOX).all()


@pytest.mark.parametrize("shares", [3, pytest.param(4, marks=pytest.mark.full)])
@pytest.mark.parametrize("platform", ["cortex-m0", "rtl"])
def test_more_shares_give_the_same_ciphertext(platform, shares):
    key, plaintext = drawn(shares)
    values = {"key": key.tobytes(), "plaintext": plaintext.tobytes()}
    outputs = run(f"sea96_8/masked@{platform},shares={shares}", values=values).outputs
    assert outputs["ciphertext"] == model.encrypt(key, plaintext).tobytes()


@pytest.mark.parametrize(("platform", "samples"), [("cortex-m4", 2500), ("rtl", 20)])
def test_shuffling_takes_constant_time_and_leaves_no_word_at_a_fixed_moment(platform, samples):
    def peaks(**settings):
        source = Experiment(f"sea96_8/shuffled@{platform}", 1500, seed=1, noise=0, **settings)
        assert len(np.unique(source.field("cycles"))) == 1
        subkeys = model.round_keys(source.field("key"))
        old, new = model.forward(model.halves(source.field("plaintext")), subkeys[:2])
        leaks = hamming_weight(np.concatenate([new, old ^ new])).astype(float)
        traces = source.read()[:, :samples].astype(float)
        leaks, traces = leaks - leaks.mean(axis=1)[:, None], traces - traces.mean(axis=0)
        scores = leaks @ traces / (traces.std(axis=0) + 1e-9) / leaks.std(axis=1)[:, None]
        return np.abs(scores).max() / len(traces)

    assert peaks() < peaks(masks_off=True) / 2


def faulty(key, plaintext, rounds):
    """A ciphertext for each bit of the state that enters each of ``rounds``, counted from 1."""
    subkeys, blocks = model.round_keys(key), []
    for number in rounds:
        state = model.to_bytes(*model.forward(model.halves(plaintext), subkeys[: number - 1]))
        left, right = model.forward(model.halves(state ^ ONE_BIT), subkeys[number - 1 :])
        blocks.append(model.to_bytes(right, left))
    return np.concatenate(blocks)


def solve(key, plaintext, wrong):
    right = {"ciphertext": model.encrypt(key, plaintext)}
    return SOLVER.solve(right, {"ciphertext": wrong}, {"plaintext": plaintext})


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("rounds", [[92], [90], range(75, 94)], ids=str)
def test_dfa_recovers_the_key(seed, rounds):
    key, plaintext = drawn(seed)
    result = solve(key, plaintext, faulty(key, plaintext, rounds))
    assert result.verified and result.key == key.tobytes()


def test_dfa_reports_what_other_rounds_leave():
    key, plaintext = drawn(1)
    last = solve(key, plaintext, faulty(key, plaintext, [93]))
    assert (last.key, last.bits_left) == (None, 48)
    assert last.recovered == {"round_key_93": key[0, 6:].tobytes().hex()}
    early = solve(key, plaintext, faulty(key, plaintext, range(1, 9)))
    assert (early.key, early.bits_left, dict(early.recovered)) == (None, 96, {})


def test_late_faults_are_exploitable_and_early_ones_are_not():
    key, plaintext = drawn(2)
    right = model.encrypt(key, plaintext)

    def scored(wrong):
        inputs = {"key": key, "plaintext": plaintext}
        return SOLVER.exploitable(inputs, {"ciphertext": right}, {"ciphertext": wrong})

    assert scored(faulty(key, plaintext, range(80, 93))).all()
    assert scored(faulty(key, plaintext, [93])[48:]).all()
    subkeys = model.round_keys(key)
    cut_short = [model.forward(model.halves(plaintext), subkeys[:n])[::-1] for n in (1, 2, 92)]
    assert scored(np.vstack([key, *(model.to_bytes(*state) for state in cut_short)])).all()
    assert not scored(faulty(key, plaintext, range(1, 9))).any()
    assert not scored(np.vstack([right, plaintext, 0 * right, right ^ ONE_BIT])).any()


def test_ineffective_faults_on_every_bit_break_ced():
    """The left half, in the last two rounds."""
    result, key, runs = sifa_on_every_bit("sea96_8/ced@rtl", (92, 93), "gen_core?0?*u_core?left_q*")
    assert (result.key, result.verified, runs) == (key, True, 33_792)

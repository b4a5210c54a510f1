"""XTEA: its model, and the attacks on it and on its countermeasures."""

import json

import numpy as np
import pytest

from leaklab._bits import hamming_weight
from leaklab.attacks.solvers import fault_solver
from leaklab.captures import Experiment
from leaklab.targets.xtea import model
from tests.support.ineffective import sifa_on_every_bit

SOLVER = fault_solver("xtea")


def drawn(seed, rows=1):
    generator = np.random.default_rng(seed)
    return (generator.integers(256, size=(rows, size), dtype=np.uint8) for size in (16, 8))


def test_the_model_gives_the_known_answers_both_ways(shared):
    vectors = json.loads((shared / "vectors" / "xtea.json").read_text())["vectors"]
    key, plaintext, ciphertext = (
        np.array([list(bytes.fromhex(vector[name])) for vector in vectors], np.uint8)
        for name in ("key", "plaintext", "ciphertext")
    )
    assert (model.encrypt(key, plaintext) == ciphertext).all()
    assert (model.decrypt(key, ciphertext) == plaintext).all()


def test_the_last_subkeys_give_the_key():
    key, _ = drawn(1)
    point = SOLVER.inversion
    assert (point.keys(tuple(one[0] for one in point.subkeys_of(key))) == key).all()


@pytest.mark.parametrize("platform", ["cortex-m4", "rtl"])
def test_dummies_take_constant_time_and_spread_a_round_over_sixteen_moments(platform):
    def peak(**settings):
        source = Experiment(f"xtea/shuffled@{platform}", 4000, seed=1, noise=0, **settings)
        assert len(np.unique(source.field("cycles"))) == 1
        subkeys = model.round_keys(source.field("key"))
        old, new = model.forward(model.halves(source.field("plaintext")), subkeys[:8])
        leak = hamming_weight(old ^ new if platform == "rtl" else new).astype(float)
        traces = source.read().astype(float)
        traces -= traces.mean(axis=0)
        return np.max((leak - leak.mean()) @ traces / (traces.std(axis=0) + 1e-9) / leak.std())

    assert peak() < peak(masks_off=True) / 5


def faulty(key, plaintext, rounds):
    """A ciphertext for each bit of the half that enters the function of each of ``rounds``."""
    subkeys, bits = model.round_keys(key), np.uint32(1) << np.arange(32, dtype=np.uint32)
    blocks = []
    for number in rounds:
        first, second = model.forward(model.halves(plaintext), subkeys[:number])
        state = model.forward((first + 0 * bits, second ^ bits), subkeys[number:])
        blocks.append(model.to_bytes(np.stack(state, axis=-1)))
    return np.concatenate(blocks)


def solve(key, plaintext, wrong):
    right = {"ciphertext": model.encrypt(key, plaintext)}
    return SOLVER.solve(right, {"ciphertext": wrong}, {"plaintext": plaintext})


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("rounds", [(58, 59, 62, 63), range(64)], ids=["aimed", "anywhere"])
def test_dfa_recovers_the_key(seed, rounds):
    key, plaintext = drawn(seed)
    result = solve(key, plaintext, faulty(key, plaintext, rounds))
    assert result.verified and result.key == key.tobytes()


def test_dfa_reports_what_faults_in_too_few_rounds_leave():
    key, plaintext = drawn(1)
    result = solve(key, plaintext, faulty(key, plaintext, [63]))
    assert (result.key, result.bits_left) == (None, 97)
    assert result.recovered == {"round_key_64": "?" + f"{model.round_keys(key)[63, 0]:08x}"[1:]}
    early = solve(key, plaintext, faulty(key, plaintext, range(8)))
    assert (early.key, early.bits_left) == (None, 128)


def test_late_faults_are_exploitable_and_early_ones_are_not():
    key, plaintext = drawn(2)
    right = model.encrypt(key, plaintext)

    def scored(wrong):
        inputs = {"key": key, "plaintext": plaintext}
        return SOLVER.exploitable(inputs, {"ciphertext": right}, {"ciphertext": wrong})

    assert scored(faulty(key, plaintext, range(54, 64))).all()
    cut_short = model.forward(model.halves(plaintext), model.round_keys(key)[:2])
    assert scored(np.vstack([model.to_bytes(np.stack(cut_short, axis=-1)), key[:, :8]])).all()
    assert not scored(faulty(key, plaintext, range(40))).any()
    assert not scored(np.vstack([right, plaintext, 0 * right, right ^ np.eye(8, dtype="u1")])).any()


def test_ineffective_faults_on_every_bit_break_ced():
    """The state register, as it enters rounds 59, 60, 63 and 64."""
    result, key, _ = sifa_on_every_bit("xtea/ced@rtl", (59, 60, 63, 64), "gen_core?0?*block_q*")
    assert result.verified and result.key == key

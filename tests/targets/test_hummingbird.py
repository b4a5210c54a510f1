"""Hummingbird-1 and Hummingbird-2: their models, and what is particular to the attacks on them."""

import json

import numpy as np
import pytest

from leaklab._bits import hamming_weight
from leaklab.attacks import fault
from leaklab.attacks.solvers import fault_solver
from leaklab.captures import Experiment
from leaklab.errors import InputError
from leaklab.targets.hummingbird.rounds import Rounds, words
from leaklab.targets.hummingbird1 import model as first
from leaklab.targets.hummingbird2 import model as second
from leaklab.targets.points import default_point
from leaklab.targets.primitive import primitive

BOTH = pytest.mark.parametrize("name", ["hummingbird1", "hummingbird2"])


def vectors(shared, name, group="vectors"):
    found = json.loads((shared / "vectors" / f"{name}.json").read_text())[group]
    assert found
    return found


def rows(vector, *names):
    return [np.frombuffer(bytes.fromhex(vector[name]), np.uint8)[None] for name in names]


def texts(values):
    return [f"{int(value[0]):04x}" for value in values]


def numbers(digits):
    return [np.array([int(text, 16)], np.uint16) for text in digits]


def drawn(seed, *sizes, count=1):
    generator = np.random.default_rng(seed)
    return [generator.integers(256, size=(count, size), dtype=np.uint8) for size in sizes]


def test_hummingbird1_has_the_third_party_chain(shared):
    for vector in vectors(shared, "hummingbird1", "chain_vectors"):
        word, *state = numbers([vector["input_word"], *vector["state_words"]])
        key = words(*rows(vector, "key"), ">")
        assert texts(first.chain(word, state, key)) == vector["v_words"]


def test_hummingbird1_gives_the_known_answers_both_ways(shared):
    for vector in vectors(shared, "hummingbird1"):
        key, nonce, plaintext, ciphertext = rows(vector, "key", "nonce", "plaintext", "ciphertext")
        cipher = first.Cipher(key, nonce)
        assert texts([*cipher.state, cipher.lfsr]) == vector["state_after_init_words"]
        assert np.array_equal(first.encrypt(key, nonce, plaintext), ciphertext)
        assert np.array_equal(first.decrypt(key, nonce, ciphertext), plaintext)


def test_hummingbird2_gives_the_known_answers_both_ways(shared):
    for vector in vectors(shared, "hummingbird2"):
        key, iv, plaintext, *sealed = rows(vector, "key", "iv", "plaintext", "ciphertext", "tag")
        assert all(map(np.array_equal, second.encrypt(key, iv, plaintext, sealed[1].size), sealed))
        opened, valid = second.decrypt(key, iv, *sealed)
        assert valid.all() and np.array_equal(opened, plaintext)


def test_hummingbird2_gives_the_known_short_fields(shared):
    for vector in vectors(shared, "hummingbird2", "short_field_vectors"):
        key, iv, plaintext, ciphertext = rows(vector, "key", "iv", "plaintext", "ciphertext")
        stream = second.Cipher(key, iv).encrypt(*numbers(["0"]))
        assert (plaintext ^ stream) % (1 << vector["bits"]) == ciphertext


@pytest.mark.parametrize("size", [0, 2, 30])
@pytest.mark.parametrize("single", [None, 0, 1, 2])
def test_round_trips_with_any_input_broadcast(size, single):
    inputs = drawn(1, 32, 8, size, count=20)
    key, nonce, plaintext = (one[:1] if i == single else one for i, one in enumerate(inputs))
    ciphertext = first.encrypt(key, nonce, plaintext)
    assert ciphertext.shape == (20, size)
    assert (first.decrypt(key, nonce, ciphertext) == plaintext).all()
    opened, valid = second.decrypt(
        key[:, :16], nonce, *second.encrypt(key[:, :16], nonce, plaintext)
    )
    assert valid.all() and (opened == plaintext).all()


def test_hummingbird2_releases_nothing_under_a_wrong_tag():
    key, iv, plaintext = drawn(2, 16, 8, 8, count=3)
    ciphertext, tag = second.encrypt(key, iv, plaintext)
    ciphertext[1, 7] ^= 1
    tag[2, 15] ^= 1
    opened, valid = second.decrypt(key, iv, ciphertext, tag)
    assert valid.tolist() == [True, False, False] and not opened[1:].any()


def test_odd_sizes_are_refused():
    key, iv, plaintext = drawn(3, 16, 8, 7)
    with pytest.raises(InputError, match="whole 16-bit words"):
        second.encrypt(key, iv, plaintext)
    with pytest.raises(InputError, match="2 to 16 bytes"):
        second.encrypt(key, iv, plaintext[:, :2], 18)


@BOTH
@pytest.mark.parametrize("platform", ["cortex-m4", "rtl"])
def test_shuffling_takes_constant_time_and_spreads_a_round(name, platform):
    point = default_point(name, platform)

    def peak(**settings):
        window = "0:30" if platform == "rtl" else "0:1500"
        target = f"{name}/shuffled@{platform}"
        source = Experiment(target, 6000, seed=1, noise=0, window=window, **settings)
        assert len(np.unique(source.field("cycles", range(64)))) == 1
        *found, subkey = (one[0] for one in point.subkeys_of(source.field("key", range(1)))[:2])
        stage = point.stages[1]
        arguments = {point.field: source.field(point.field)}, tuple(found), stage.every_guess
        values = stage.predict(*arguments) ^ (stage.before(*arguments) if stage.before else 0)
        leak = hamming_weight(values[:, 1, subkey[1]]).astype(float)
        traces = source.read().astype(np.float32)
        return np.max((leak - leak.mean()) @ (traces - traces.mean(axis=0)))

    assert peak() < peak(masks_off=True) / 2.5


def flipped(name, seed, monkeypatch, blocks):
    """A key, and the attack on a flip of each bit that enters each round of those ``blocks``."""
    operation = primitive(name).operations[0]
    names, sizes = zip(*((field.name, field.size) for field in operation.inputs), strict=True)
    inputs = dict(zip(names, drawn(seed, *sizes), strict=True))
    right, calls = operation.model(inputs), iter(range(1000))
    place = np.arange(len(blocks) * 5 * 16)

    def run(rounds, values, keys):
        block = next(calls)
        here = np.take(blocks, place // 80) == block
        flips = [(here & (place // 16 % 5 == layer)) << place % 16 for layer in range(5)]
        for key, flip in zip(keys, flips, strict=False):
            values = rounds.forward[values ^ key ^ flip]
        return (values ^ flips[4]).astype(np.uint16)

    with monkeypatch.context() as patch:
        patch.setattr(Rounds, "run", run)
        wrong = operation.model({n: np.repeat(one, len(place), 0) for n, one in inputs.items()})
    key = inputs.pop("key")
    return key.tobytes(), fault_solver(name).solve(right, wrong, inputs)


@pytest.mark.parametrize(("name", "left"), [("hummingbird1", 192), ("hummingbird2", 96)])
def test_faults_in_the_last_block_alone_give_part_of_the_key(name, left, monkeypatch):
    key, result = flipped(name, 1, monkeypatch, [19, 23, 27, 31])
    assert (result.key, result.bits_left) == (None, left)
    true = texts(words(np.frombuffer(key, np.uint8)[None], fault_solver(name).order))
    assert result.recovered == {f"key_word_{i}": true[i] for i in range(left // 16, len(true))}


@BOTH
def test_faults_in_initialisation_give_nothing(name, monkeypatch):
    key, result = flipped(name, 2, monkeypatch, range(16))
    assert (result.key, result.recovered, result.bits_left) == (None, {}, 8 * len(key))


@BOTH
def test_every_wrong_output_but_zeros_is_exploitable(name):
    right = {field.name: drawn(4, 8)[0] for field in primitive(name).operations[0].outputs}
    wrong = {field: np.vstack([one, one * 0, one]) for field, one in right.items()}
    [*wrong.values()][-1][2, 7] ^= 1
    assert fault_solver(name).exploitable({}, right, wrong).tolist() == [False, False, True]


@BOTH
def test_ineffective_faults_on_the_s_boxes_break_ced(name):
    target = f"{name}/ced@rtl"
    result = fault(target, 100, on=["net"], nets=["*u_sboxes.out_o*"], seed=1)
    (outcome,) = [one for one in result.follow_ups if one.attack == "sifa"]
    assert outcome.verified and outcome.key == Experiment(target, 1, seed=1).field("key").tobytes()

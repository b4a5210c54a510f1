"""The faults on ring-LWE encryption and the template attack on the NTT, with their defences."""

import numpy as np
import pytest

from leaklab.attacks import play
from leaklab.attacks.scenarios._butterflies import Candidates, Network
from leaklab.attacks.scenarios.ringlwe_noise_faults import _small_quotient
from leaklab.targets.lattice.rings import Ring
from leaklab.targets.ringlwe.model import SCHEMES

#: Each row's faults on plain at most, and what wins against ced, if anything does.
TABLE = {
    "zero-r1": (1, None),
    "zero-r2": (1, "two"),
    "zero-e1": (1, None),
    "zero-e2": (1, "two"),
    "zero-pe1": (1, None),
    "zero-key": (256, "stored"),
    "zero-ciphertext": (40, "stored"),
    "zero-ntt": (256, "two"),
    "flip-key": (1536, ""),
}


@pytest.mark.parametrize("name", TABLE)
def test_each_fault_breaks_plain(name):
    result = play(name, "ringlwe256/plain", seed=1)
    assert result.verified and result.faults <= TABLE[name][0] and not result.detected
    assert bool(result.key) != bool(result.recovered)


@pytest.mark.parametrize("name", TABLE)
def test_ced_catches_each_fault_in_the_computation_and_the_attacker_adapts(name):
    result, needs = play(name, "ringlwe256/ced", seed=1), TABLE[name][1]
    assert result.detected == (name != "flip-key")
    assert bool(result.verified) == (needs is not None)
    assert (needs or "") in "".join(result.notes)


def test_a_quotient_is_found_although_a_slot_of_the_divisor_is_zero():
    scheme, generator = SCHEMES["ringlwe256"], np.random.default_rng(1)
    ring, small = scheme.ring, generator.integers(-9, 10, 256)
    a = ring.inverse_ntt(generator.integers(1, ring.q, 256) * (np.arange(256) != 7))
    assert (_small_quotient(scheme, ring.multiply(a, small), a) == small % ring.q).all()
    assert _small_quotient(scheme, a * 1000, a) is None


def test_beliefs_follow_from_later_layers_alone():
    """The first layer may hold anything, and each other butterfly one of five pairs."""
    generator, network = np.random.default_rng(1), Network(Ring(8, 17))
    state = generator.integers(-8, 9, (1, 8))
    inputs = np.stack(network.inputs(state), axis=-1)[0]
    every = np.reshape(np.meshgrid(network.values, network.values), (2, -1))

    def possible(layer, index):
        some = np.vstack([inputs[layer, index], generator.integers(-8, 9, (4, 2))]).T
        a, b = some if layer else every[:, np.abs(every).max(axis=0) <= 8]
        return network.candidates(layer, index, a, b, np.ones(len(a)))

    layers = [Candidates.joined([possible(layer, i) for i in range(4)]) for layer in range(3)]
    assert (network.values[network.propagate(layers).argmax(axis=1)] == state).all()


@pytest.mark.parametrize(
    "variant",
    [
        "plain",
        *(pytest.param(one, marks=pytest.mark.full) for one in ("masked", "shuffled", "ced")),
    ],
)
def test_one_trace_gives_the_secret(variant):
    result = play("ntt-template", f"ntt257_reduced/{variant}", seed=1)
    assert (result.verified, result.runs, result.reduced) == (True, 1, True)


@pytest.mark.full
def test_a_trace_that_leaves_doubt_is_followed_by_another():
    assert play("ntt-template", "ntt257_reduced/shuffled", 1, seed=103).verified is False
    result = play("ntt-template", "ntt257_reduced/shuffled", seed=103)
    assert (result.verified, result.runs) == (True, 2)


@pytest.mark.full
def test_enough_noise_stops_the_templates():
    assert not play("ntt-template", "ntt257_reduced/plain", seed=1, noise=30).verified

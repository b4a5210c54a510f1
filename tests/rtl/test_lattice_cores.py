"""What is particular to the lattice cores. The tests of every built-in target cover the rest."""

from pathlib import Path

import numpy as np
import pytest

from leaklab._bits import hamming_weight
from leaklab.attacks import fault
from leaklab.captures import Experiment, run
from leaklab.targets import load
from leaklab.targets.building import core
from leaklab.targets.lattice import cyclic, rings
from leaklab.targets.ntt.model import RINGS
from leaklab.targets.ringlwe.model import SCHEMES
from tests.support.commands import leaklab

FULL = pytest.mark.full
DECODER = Path(__file__).with_name("gadgets") / "decoder.toml"
SCHEME = SCHEMES["ringlwe256"]


def names(*quick):
    every = ("matrix_product", "ntru_convolution", "ntt257_reduced", "ntt7681", "ringlwe256")
    return pytest.mark.parametrize(
        "name", [pytest.param(one, marks=() if one in quick else FULL) for one in every]
    )


@names("matrix_product", "ntru_convolution", "ntt257_reduced", "ringlwe256")
def test_any_bytes_are_taken_as_the_model_takes_them(name):
    """Such as coefficients of q or more, and the ternary digit 11."""
    operation, rng = load(f"{name}/plain@rtl").operation(), np.random.default_rng(1)
    rows = {one.name: rng.integers(256, size=(1, one.size), dtype="u1") for one in operation.inputs}
    for row in rows.values():
        row[:, :16] = 255
    outputs = run(f"{name}/plain@rtl", values={n: row.tobytes() for n, row in rows.items()}).outputs
    assert outputs == {n: row.tobytes() for n, row in operation.model(rows).items()}


@pytest.mark.parametrize(
    "name",
    [*(f"ntt257_reduced/{one}" for one in ("shuffled", "masked", "ced")), "ringlwe256/masked"],
)
def test_variants_agree_with_the_model(name):
    operation = load(f"{name}@rtl").operation()
    rows = {one.name: np.random.default_rng(2).bytes(one.size) for one in operation.inputs}
    expected = operation.model({n: np.frombuffer(row, np.uint8)[None] for n, row in rows.items()})
    assert run(f"{name}@rtl", values=rows).outputs == {n: v.tobytes() for n, v in expected.items()}


def test_the_masked_decoder_is_exact():
    experiment = Experiment(DECODER, 20_000, seed=1)
    noisy = SCHEME.ring.unpack(experiment.field("noisy"))
    assert len(np.unique(noisy)) == SCHEME.ring.q
    assert np.array_equal(experiment.field("m"), SCHEME.decode(noisy))


@pytest.mark.parametrize("traces", [10_000, pytest.param(1_000_000, marks=FULL)])
def test_the_masked_decoder_holds_under_glitches(traces):
    zeros = ("--input", "noisy=" + "00" * 13, "--model", "glitch", "--noise", 0, "--seed", 1)
    assert leaklab("tvla", DECODER, "-n", traces, *zeros).status == 0
    assert leaklab("tvla", DECODER, "-n", 300, "--masks-off", *zeros).status == 1


def reached(netlist, sources):
    """The nets that ``sources`` have a path to, over any number of cycles."""
    readers = [[] for _ in range(len(netlist))]
    for net, data in enumerate(netlist.flops[:, 0].tolist(), netlist.first_flop):
        readers[data].append(net)
    for net, (_, *reads) in enumerate(netlist.gates.tolist(), netlist.first_gate):
        for read in reads:
            readers[read].append(net)
    found, pending = set(), list(sources)
    while pending:
        if (net := pending.pop()) not in found:
            found.add(net)
            pending += readers[net]
    return found


@pytest.mark.parametrize(
    ("name", "meeting"),
    [
        ("matrix_product", set()),
        ("ntt257_reduced", set()),
        ("ringlwe256", {"gen_masked.u_decoder"}),
    ],
)
def test_shares_meet_only_in_the_decoder(name, meeting):
    netlist = core(load(f"{name}/masked@rtl")).netlist
    one, other = (
        reached(netlist, half) for half in np.split(np.array(netlist.inputs["secret_i"]), 2)
    )
    assert min(len(one), len(other)) > len(netlist) / 5
    assert {".".join(netlist.place(net).instance.split(".")[:2]) for net in one & other} == meeting


def distances(values):
    values = values.astype(np.uint16)
    return hamming_weight(values[:, 1:] ^ values[:, :-1])


def products(source):
    return distances(
        rings.unpack(source.field("column"), 16) * rings.unpack(source.field("row"), 16)
    )


def transform(source):
    ring = RINGS["ntt257_reduced"]
    return distances(ring.ntt(ring.unpack(source.field("s"))))


def nonzero(source):
    return cyclic.unpack_ternary(source.field("f"), 167) != 0


@pytest.mark.parametrize(
    ("name", "secret", "predict", "cycle"),
    [
        ("matrix_product", "column", products, 20),
        ("ntru_convolution", "f", nonzero, 3),
        ("ntt257_reduced", "s", transform, 288),
    ],
)
def test_shuffling_moves_the_steps(name, secret, predict, cycle):
    """What a register shows from ``cycle`` on in the natural order is no longer there."""

    def correlation(masks_off):
        settings = {"model": "register", "vary": [secret], "masks_off": masks_off, "seed": 1}
        source = Experiment(f"{name}/shuffled@rtl", 128, **settings)
        predicted = predict(source).astype(float)
        seen = source.read()[:, cycle : cycle + predicted.shape[1]].astype(float)
        return np.corrcoef(*((one - one.mean(axis=0)).ravel() for one in (predicted, seen)))[0, 1]

    natural = correlation(masks_off=True)
    assert natural > 0.1 and abs(correlation(masks_off=False)) < natural / 5


@names("matrix_product", "ntt257_reduced")
def test_ced_releases_no_wrong_result(name):
    plain, ced = (fault(f"{name}/{one}@rtl", 2048, seed=1) for one in ("plain", "ced"))
    assert plain.verdict == "vulnerable"
    assert ced.verdict == "none-detected" and ced.outcomes["detected"] > ced.runs / 10

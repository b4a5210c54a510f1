"""The AES cores give the right answers in a fixed time, and cost CPA what they promise."""

import numpy as np
import pytest

from leaklab.attacks import cpa
from leaklab.captures import Experiment
from leaklab.targets import load
from leaklab.targets.aes128 import model
from leaklab.targets.building import core
from tests.support.commands import leaklab
from tests.support.cores import driven

CYCLES = {"plain": 11, "shuffled": 171, "masked": 51, "ced": 11, "ced,scheme=recompute": 22}


def target(name):
    variant, comma, options = name.partition(",")
    return f"aes128/{variant}@rtl{comma}{options}"


def encrypts(source):
    key, plaintext = source.field("key"), source.field("plaintext")
    return (source.field("ciphertext") == model.encrypt(key, plaintext)).all()


@pytest.mark.parametrize(
    ("name", "cycles"),
    [
        *CYCLES.items(),
        ("constant-time", 11),
        ("masked,shares=3", 51),
        pytest.param("masked,shares=4", 51, marks=pytest.mark.full),
        pytest.param("masked,flaw=no-register", 51, marks=pytest.mark.full),
    ],
)
def test_every_input_takes_the_same_cycles(name, cycles):
    source = Experiment(target(name), 1000, vary=["key", "plaintext"], seed=1)
    assert encrypts(source) and (source.field("cycles") == cycles).all()
    # Every S-box met every byte, which checks the table and the tower field's constants.
    keys = model.round_keys(source.field("key"))
    assert len(np.unique(source.field("plaintext") ^ keys[0])) == 256


def test_constant_time_is_the_plain_core_whose_done_depends_on_no_data():
    netlist = core(load(target("constant-time"))).netlist
    assert netlist.provenance == core(load(target("plain"))).netlist.provenance

    def ports_behind(output):
        seen, waiting = set(), set(netlist.outputs[output])
        while waiting:
            seen.add(net := waiting.pop())
            flop = netlist.first_flop <= net < netlist.first_gate
            read = [netlist.flops[net - netlist.first_flop, 0]] if flop else netlist.fanin(net)
            waiting |= {one for one in read if one not in seen}
        return {port for port, nets in netlist.inputs.items() if seen.intersection(nets)}

    assert ports_behind("done_o") <= {"start_i", "rst_ni"}
    assert ports_behind("ciphertext_o") >= {"key_i", "plaintext_i"}


@pytest.mark.parametrize("name", CYCLES)
def test_a_start_begins_afresh_at_any_moment(name, tmp_path):
    cycles = CYCLES[name]
    for waited in (1, cycles // 2, cycles - 2, cycles - 1, cycles):
        setup = f'setup = [{{ start = "start_i", latency = {waited} }}]'
        source = Experiment(driven(name, setup, tmp_path), 8, seed=1)
        assert encrypts(source) and (source.field("cycles") == cycles).all()


def test_cpa_breaks_the_plain_core():
    point = ("--point", "aes128.last-round-hd")
    done = leaklab("attack", "cpa", target("plain"), *point, "-n", 20_000, "--seed", 1, "--json")
    key = Experiment(target("plain"), 1, seed=1).field("key")[0]
    assert (done.json["key"], done.json["verified"]) == (key.tobytes().hex(), True)


def test_shuffling_multiplies_the_traces_that_cpa_needs():
    def broken(traces, **settings):
        source = Experiment(target("shuffled"), traces, window="2:18", seed=1, **settings)
        return cpa(source, "aes128.sbox", predict="distance").verified

    assert broken(300, masks_off=True)
    assert not broken(3000)
    assert broken(40_000)

"""Attacks on BlueJay's sender. A session key is used once, so each must win from one ciphertext."""

from __future__ import annotations

import functools
import itertools
import math

import numpy as np

from leaklab._runtime import Array
from leaklab.attacks.playing.device import Device
from leaklab.attacks.playing.scenario import Claim, Scenario
from leaklab.attacks.scenarios import _bluejay, _calls, _passerine_bits, _passerine_words
from leaklab.captures.faults.bench import FaultyRuns
from leaklab.captures.faults.firmware.bench import FirmwareFaults
from leaklab.captures.faults.firmware.encoding import skips
from leaklab.targets.bluejay import model
from leaklab.targets.hummingbird.rounds import as_bytes, words
from leaklab.targets.hummingbird2.model import Cipher


def _single_trace(device: Device) -> Claim:
    n, plan = _bluejay.as_number(device.public["pk"]), device.copy().plan("encrypt")
    if plan.firmware.has("passerine_reduce"):
        calls = len(_calls.calls(plan, _passerine_words.WINDOW))
        searches, shown = _passerine_words.read(device, calls)
        c = _bluejay.as_number(shown["ciphertext"].tobytes())
        for thorough in (False, True):
            shares = itertools.product(*(one.likeliest(thorough) for one in searches))
            guesses = [_bluejay.unmasked(np.array(one)) for one in shares]
            if fitting := [x for x in guesses if (c - x * x) % n == 0]:
                break
        return _bluejay.from_x((fitting or guesses)[0], c, n)

    reader = _passerine_bits.BitReader(device)
    trace, shown = device.traces("encrypt", window=_passerine_bits.WINDOW)
    c = _bluejay.as_number(shown["ciphertext"].tobytes())
    for read in reader.read(trace[0, : shown["length"][0]]):
        if (claim := _bluejay.from_y(_bluejay.unmasked(read), c, n)).recovered:
            break
    return claim


def _square_root(runs: FaultyRuns, row: int) -> Array | None:
    """X as one row, where a run has sent its bare square."""
    c = _bluejay.as_number(runs.outputs["ciphertext"][row].tobytes())
    x = math.isqrt(c)
    if not runs.finished[row] or x * x != c or not 0 < x < 1 << model.BITS:
        return None
    return np.frombuffer(x.to_bytes(model.NUMBER_BYTES), np.uint8)[None]


def _take_roots(device: Device, plan: FirmwareFaults, faults: Array) -> Claim:
    tried = plan.inject(faults)
    useful = [_square_root(tried, row) is not None for row in range(len(faults))]
    # Where the copy notices them all, see whether the device does too.
    for fault in faults[useful if any(useful) else tried.detected][: device.left]:
        if (x := _square_root(device.disturb(plan, fault[None]), 0)) is not None:
            key, encrypted = np.split(x, [model.KEY_BYTES], axis=1)
            start = as_bytes(map(Cipher(key, model.IV).decrypt, words(encrypted, "<")), "<", 1)
            note = "the rest of the payload was in Y, and so was never sent"
            return Claim(key.tobytes(), {"payload_start": start.tobytes()}, notes=[note])
    return Claim(notes=["no ciphertext came out that is a square"])


def _skip_y(device: Device) -> Claim:
    plan = device.copy().plan("encrypt")
    return _take_roots(device, plan, skips(_calls.calls(plan, "bluejay_pack")[:, None]))


def _erase_n(device: Device) -> Claim:
    plan = device.copy().plan("encrypt")
    erased = _calls.stored(plan, "pk", np.arange(model.RESIDUES_BYTES)[None])
    return _take_roots(device, plan, erased)


_scenario = functools.partial(Scenario, primitives=("bluejay",), judge=_bluejay.judge)
_fault = functools.partial(_scenario, channel="fault", keys=_bluejay.reader_key, runs=8)

SCENARIOS = (
    _scenario(
        name="residue-trace",
        channel="power",
        summary="Reads X or Y, which every modulus handles anew, from one trace of Passerine.",
        keys=_bluejay.one_message,
        attack=_single_trace,
        runs=1,
        countermeasure=None,
    ),
    _fault(
        name="suppress-randomiser",
        summary="Skips the call that fills Y, and takes the square root of the ciphertext.",
        attack=_skip_y,
        countermeasure="ced",
    ),
    _fault(
        name="erase-modulus",
        summary="Zeroes all of the stored n, so that every computation agrees on a bare square.",
        attack=_erase_n,
        breaks="ced",
        countermeasure=None,
    ),
)

"""The tracking of secret bits, on random programs that hold every form of instruction."""

import collections
import functools

import numpy as np
import pytest

from leaklab import _native
from tests.support.assembly import FLASH, RAM, pick, statuses
from tests.support.forms import fill
from tests.support.programs import (
    CONDITIONS,
    LOG_WORDS,
    POOL_BYTES,
    RandomProgram,
    Writer,
)

LOGGED = [*(f"r{number}" for number in range(13)), "lr"]
LANES = 64
SEEDS = pytest.mark.parametrize(
    "seed", [pytest.param(seed, marks=[pytest.mark.full] * (seed > 0)) for seed in range(8)]
)


class Probed(Writer):
    """Divides each word that it logs, since the finding at a division has the operands' taint."""

    def log(self):
        probes = "; ".join(f"udiv r0, {register}, {register}" for register in LOGGED)
        flags = "mrs r0, apsr; push {r0}; udiv r0, r0, r0"
        return f"push {{r0-r12, lr}}; {probes}; {flags}; ldr r0, [sp, #4]"


class Straight(Probed):
    """No branch and no address depends on the data, so tracking has to follow all that does."""

    def steps(self):
        steps = [fill(self.rng, form) for form in self.data_forms]
        for form in self.data_forms:
            condition = self.rng.choice(CONDITIONS)
            steps.append(f"it {condition}; {fill(self.rng, form, condition)}")
        for store in ("strb", "strh", "str"):
            for load in ("ldrb", "ldrsb", "ldrh", "ldrsh", "ldr"):
                for _ in range(4):
                    to, of = (self.rng.randrange(4, 10) for _ in range(2))
                    steps.append(f"{store} r1, [sp, #-{to}]; {load} r2, [sp, #-{of}]")
        return steps


@functools.cache
def twins(seed, writer):
    """A program, rows in twins, and the bits of its operands in which twins may differ."""
    program = RandomProgram("cortex-m4", seed, written_by=writer)
    rng = np.random.default_rng(seed)
    words = rng.integers(0, 1 << 32, (3, POOL_BYTES // 4), np.uint32)
    some = np.bitwise_and.reduce(words) * (rng.random(words.shape[1]) < 0.4)
    secret = some.astype("<u4").view(np.uint8)[None]
    inputs = pick(program.inputs(LANES // 2), np.arange(LANES) // 2)
    pool = inputs[1][0][1]
    pool[1::2] ^= secret & rng.integers(0, 256, pool[1::2].shape, np.uint8)
    return program, inputs, (np.zeros((1, 16), np.uint32), [(RAM, secret)])


def track(program, inputs, secret, window=(0, 2**32 - 1)):
    inspection = _native.Inspection(program.emulator(), *window, 1)
    raw, ((findings, _, _),) = inspection.dependence(inputs, secret, [])
    assert set(statuses(raw)) == {"done"}
    return findings


def merged(findings):
    """Per site, the most tainted executions, the tainted bits, and the three flags as bits."""
    sites = collections.defaultdict(lambda: (0, 0, 0))
    for at, cause, count, flags, (bits, _, _), _ in findings:
        most, known, raised = sites[at, cause]
        raised |= sum(flag << place for place, flag in enumerate(flags))
        sites[at, cause] = (max(most, count), known | bits, raised)
    return sites


@SEEDS
def test_every_bit_in_which_twins_differ_is_tainted(seed, simd):
    program, inputs, secret = twins(seed, Straight)
    code = np.frombuffer(program.flash, "<u2")
    divisions = np.flatnonzero((code[:-1] & 0xFFF0 == 0xFBB0) & (code[1:] & 0xFFF0 == 0xF0F0))
    push = np.flatnonzero((code[:-1] == 0xE92D) & (code[1:] == 0x5FFF))
    probes = divisions[np.searchsorted(divisions, push)[:, None] + np.arange(LOG_WORDS)]
    assert len(probes) == len(program.steps)
    for first in range(0, 16, 2):
        pair, taint = pick(inputs, [first, first + 1]), np.zeros(len(code), np.uint32)
        for at, _, _, _, (bits, _, _), _ in track(program, pair, secret):
            taint[(at - FLASH) // 2] = bits
        memory = program.emulator().run(pair, 1)["memory"]
        one, other = (row.view("<u4")[-5::-1][: probes.size] for row in memory)
        # The stack grows down: each step leaves lr, then r12 to r0, and then its flags.
        differ = (one ^ other).reshape(probes.shape)[:, [*range(13, -1, -1), 14]]
        missed = np.argwhere(differ & ~taint[probes])
        assert not [(program.steps[step], word) for step, word in missed]
        assert differ.any() and (taint[probes] == 0).mean() > 0.25


@SEEDS
@pytest.mark.parametrize("window", [(0, 2**32 - 1), (20_000, 60_000)])
def test_lanes_together_find_what_each_pair_finds_alone(seed, window):
    program, inputs, secret = twins(seed, Probed)
    pairs = (pick(inputs, [first, first + 1]) for first in range(0, LANES, 2))
    alone = [found for pair in pairs for found in track(program, pair, secret, window)]
    together = merged(track(program, inputs, secret, window))
    assert together == merged(alone)
    assert len({cause for _, cause in together}) == 7

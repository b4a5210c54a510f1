"""Every fault of some models at some instructions, numbered so that none need be stored.

A change to a register or a byte matters only from the next instruction that reads it. So faults
are placed just before reads, and each stands for all the earlier moments that give the same run.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from leaklab._runtime import Array
from leaklab.captures.faults.bench import FaultSpace
from leaklab.captures.faults.choosing import part_of, sample
from leaklab.captures.faults.firmware import encoding as f
from leaklab.captures.faults.firmware.clean import CleanRun
from leaklab.captures.inputs import random_rows

MODELS = ("skip", "loop-abort", "flip", "stuck-0", "stuck-1", "zero", "random")
PLACES = ("register", "memory", "instruction")

#: The columns of a site: a value that one model can change at one instruction, and its bits.
_STEP, _KIND, _PLACE, _LOW, _BITS = range(5)

#: The second fault of a pair is tried at this many instructions before the alarm.
_BEFORE_ALARM = 96
#: A follow-up runs about this many instructions at most.
_BUDGET_STEPS = 4 << 30
_MAX_PAIRS = 200_000
#: SIFA aims at this last share of the run.
_LAST_SHARE = 0.15


class FirmwareSpace(FaultSpace):
    """The faults of ``models`` on ``places`` at the entries ``steps`` of a run, by time."""

    def __init__(
        self,
        run: CleanRun,
        steps: Array,
        *,
        models: Sequence[str],
        places: Sequence[str],
        hold: int,
        seed: int,
        one_in: int = 1,
    ) -> None:
        self.one_in = one_in
        self._run, self._steps, self._hold, self._seed = run, steps, hold, seed
        self.description = ", ".join(models)
        if set(models) - {"skip", "loop-abort"}:
            self.description += f" on {', '.join(places)}"
        data = np.concatenate([np.zeros((0, 5), np.uint32), *self._data_sites(places)])
        groups = []
        for model in models:
            if model == "skip":
                groups.append(_sites(steps, f.SKIP, 0, 0, 0))
            elif model == "loop-abort":
                groups.append(_sites(steps[_loop_branches(run)[steps]], f.BRANCH, 0, 0, 0))
            else:
                groups.append(data)
        numbers = np.array([MODELS.index(model) for model in models], np.uint8)
        sites = np.concatenate(groups)
        order = np.argsort(sites[:, _STEP], kind="stable")
        self._sites = sites[order]
        self._sites[:, _STEP] = run.step[self._sites[:, _STEP]]
        self._models = np.repeat(numbers, [len(group) for group in groups])[order]
        bits = self._sites[:, _BITS].astype(np.int64)
        # Random values replace each byte of a wider value in turn, and then the whole.
        counts = np.where(self._is(self._models, "flip", "stuck-0", "stuck-1"), bits, 1)
        counts += self._is(self._models, "random") * (bits > 8) * (bits // 8)
        self._starts = np.concatenate([[0], np.cumsum(counts)])

    def _data_sites(self, places: Sequence[str]) -> Iterator[Array]:
        run, steps = self._run, self._steps
        if "register" in places:
            reads = run.reads[steps]
            for register, (low, bits) in self._register_bits().items():
                reading = steps[(reads >> reads.dtype.type(register)).astype(np.uint8) & 1 == 1]
                yield _sites(reading, f.REGISTER, register, low, bits)
        if "memory" in places:
            for offset in range(int(run.bytes.max(initial=0))):
                loads = steps[run.bytes[steps] > offset]
                yield _sites(loads, f.MEMORY, run.address[loads] + offset, 0, 8)
        if "instruction" in places:
            yield _sites(steps, f.INSTRUCTION, 0, 0, 8 * run.size[steps])

    def _register_bits(self) -> Mapping[int, tuple[int, int]]:
        """Each register's lowest bit, and how many it has."""
        # The stack pointer has no bits 0 and 1, and the flags are the top four bits.
        return dict.fromkeys(range(len(f.REGISTERS)), (0, 32)) | {f.SP: (2, 30), f.FLAGS: (28, 4)}

    @staticmethod
    def _is(models: Array, *names: str) -> Array:
        return np.isin(models, [MODELS.index(name) for name in names])

    def __len__(self) -> int:
        return int(self._starts[-1])

    def faults(self, numbers: Array) -> Array:
        """The faults with these numbers, as rows."""
        index = np.searchsorted(self._starts, numbers, side="right") - 1
        sites, models = self._sites[index], self._models[index]
        variant = (numbers - self._starts[index]).astype(np.uint32)
        low, bits = sites[:, _LOW], sites[:, _BITS]
        changed = (((np.uint64(1) << bits) - np.uint64(1)) << low).astype(np.uint32)
        one_bit = self._is(models, "flip", "stuck-0", "stuck-1")
        changed[one_bit] = (np.uint32(1) << (low + variant))[one_bit]
        flip = np.where(self._is(models, "flip", "stuck-1"), changed, 0).astype(np.uint32)
        if (random := self._is(models, "random")).any():
            one_byte = random & (bits > 8) & (variant < bits // 8)
            changed[one_byte] = np.uint32(0xFF) << 8 * variant[one_byte]
            drawn = random_rows(self._seed, "fault values", numbers[random], 4).view("<u4").ravel()
            flip[random] = drawn & changed[random]
        faults = np.empty((len(numbers), 6), np.uint32)
        faults[:, [f.STEP, f.KIND, f.PLACE]] = sites[:, [_STEP, _KIND, _PLACE]]
        faults[:, f.HOLD], faults[:, f.FLIP] = self._hold, flip
        faults[:, f.KEEP] = np.where(self._is(models, "flip"), f.ALL_BITS, ~changed)
        return faults

    def overruns(self, pairs: Array) -> Array:
        return np.asarray(pairs[:, 1, f.STEP] >= self._run.steps)

    def guided_pairs(self, detected: Array, ends: Array) -> Array | None:
        """One kind of second fault skips an instruction shortly before the alarm. The other
        repeats the first half of its instruction's executions later, where a recomputation would.
        """
        if self.one_in > 1:  # the places for second faults are not listed
            return None
        run, allowed = self._run, self._run.step[self._steps]
        most = max(min(_MAX_PAIRS, _BUDGET_STEPS // run.steps) // (_BEFORE_ALARM + 1), 1)
        first, ends = detected[:: len(ends) // most + 1], ends[:: len(ends) // most + 1]

        skipped = np.maximum(ends[:, None].astype(np.int64) - np.arange(1, _BEFORE_ALARM + 1), 0)
        twins = first.copy()
        for twin in twins:
            executions = run.step[run.pc == run.pc[run.entries(twin[f.STEP])]]
            later = np.searchsorted(executions, twin[f.STEP]) + len(executions) // 2
            twin[f.STEP] = executions[later] if later < len(executions) else 0
        second = np.concatenate([f.skips(skipped), twins[:, None]], axis=1)
        pairs = np.stack(np.broadcast_arrays(first[:, None], second), axis=2).reshape(-1, 2, 6)
        steps = pairs[..., f.STEP]
        # Past the clean run's end lies only the code that raises the alarm.
        aimed = np.isin(steps[:, 1], allowed) | (
            (steps[:, 1] >= run.steps) & (len(allowed) == run.steps)
        )
        return np.asarray(pairs[(steps[:, 1] > steps[:, 0]) & aimed])

    def biasing(self, runs: int) -> Array:
        """The low bit of a register stuck at zero, and as far as the budget goes the next three.

        One bit of a 4-bit S-box's input leaves several guesses tied.
        """
        late = self._steps[int(len(self._steps) * (1 - _LAST_SHARE)) :]
        space = self._stuck(late)
        settings = space.faults(np.arange(len(space)))
        low, others = (
            settings[np.isin(f.ALL_BITS - settings[:, f.KEEP], bits)] for bits in ([1], [2, 4, 8])
        )
        return np.concatenate([others, low])[-self._most_settings(runs) :]

    def biasing_within(self, span: tuple[float, float], runs: int) -> Array | None:
        space = self._stuck(self._steps[part_of(len(self._steps), span)])
        count = min(len(space), self._most_settings(runs))
        return space.faults(sample(len(space), count, self._seed)) if count else None

    def _stuck(self, steps: Array) -> FirmwareSpace:
        return type(self)(self._run, steps, models=["stuck-0"], places=["register"], hold=1, seed=0)

    def _most_settings(self, runs: int) -> int:
        return max(_BUDGET_STEPS // (self._run.steps * runs), 64)


def _sites(steps: Array, kind: int, place: int | Array, low: int, bits: int | Array) -> Array:
    return np.stack(np.broadcast_arrays(steps, kind, place, low, bits), axis=1).astype(np.uint32)


def _loop_branches(run: CleanRun) -> Array:
    """The conditional branches that, by going the other way, would leave a loop."""
    taken, backward = run.taken, (run.target != 0) & (run.target <= run.pc)
    staying = run.conditional & backward & taken
    exits = np.flatnonzero(run.conditional & ~backward & ~taken)
    loops = np.unique(np.stack([run.target, run.pc], axis=1)[backward & taken], axis=0)
    for head, tail in loops:
        inside = (head <= run.pc[exits]) & (run.pc[exits] < tail)
        staying[exits[inside & (run.target[exits] > tail)]] = True
    return np.asarray(staying)

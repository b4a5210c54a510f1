"""Records leakage traces from a netlist."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from leaklab import _native
from leaklab._runtime import Array
from leaklab.captures import reruns
from leaklab.captures.bench import Raw, Window
from leaklab.captures.faults.rtl.bench import NetlistFaults
from leaklab.captures.netlist.simulator import modelled, parse_assignments
from leaklab.captures.rtl_bench import RtlBench
from leaklab.errors import InputError
from leaklab.targets.building import Core
from leaklab.targets.primitive import Rows

LANES = _native.NETLIST_LANES
MAX_BATCH_ROWS = 1 << 14
#: A batch is about this many evaluations of a gate, to report progress and to heed an interrupt.
_BATCH_WORK = 1 << 30
#: Evaluating so many nets takes about as long, for a full batch, as a cycle of firmware.
_NETS_PER_CPU_CYCLE = 20


class NetlistBench(RtlBench):
    """A core as gates. ``pilot`` is some typical inputs."""

    switching_model = "toggle"

    def __init__(
        self,
        core: Core,
        pilot: tuple[Rows, int],
        *,
        model: str | None,
        delays: int | str | None,
        window: Window,
        noise: float | None,
        seed: int,
        jobs: int,
    ) -> None:
        self.model, self.jobs = model or "toggle", jobs
        self._assignments = chosen = parse_assignments(delays)
        #: Runs rows as ``core.protocol`` packs them, and takes faults.
        self.simulator = modelled(core, self.model, chosen)
        glitch = self.model == "glitch"
        if delays is not None and not glitch:
            raise InputError("--delays goes with --model glitch")
        stated = {"delays": f"{chosen.start}:{chosen.stop}"} if glitch else {}
        super().__init__(
            core,
            window=window,
            noise=noise,
            seed=seed,
            provenance={"bench": "netlist", "model": self.model, **stated},
            samples_per_cycle=len(chosen) if glitch else 1,
        )
        archived = sorted(self.metadata.attachments.items())
        self._described = repr([(name, hashlib.sha256(data).digest()) for name, data in archived])
        self._try_out(*pilot)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"simulator": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.simulator = modelled(self.core, self.model, self._assignments)

    def _simulate(self, packed: Array, traces: Array | None = None, first: int = 0) -> Raw:
        if traces is None:
            return reruns.run(self._described, [packed], self._run, self._effort)
        return self.simulator.record(packed, traces, first, self.core.max_cycles, self.jobs)

    def _run(self, tables: Sequence[Array]) -> Raw:
        return self.simulator.run(tables[0], self.core.max_cycles, self.jobs)

    def _effort(self, raw: Raw) -> Array:
        """Per row that ended, the cycles of firmware that would take as long."""
        cycles = raw["cycles"].sum(axis=1, dtype=np.int64) * (raw["cycles"] != _native.NEVER).all(1)
        return np.asarray(cycles * len(self.core.netlist) // _NETS_PER_CPU_CYCLE)

    def circuit(self) -> Core:
        return self.core

    def fault_bench(
        self, inputs: Rows, *, detectors: Sequence[str], patience: float
    ) -> NetlistFaults:
        return NetlistFaults(
            self.core, inputs, detectors=detectors, patience=patience, jobs=self.jobs
        )

    def batch_rows(self, samples: range, max_bytes: int) -> int:
        row_bytes = 4 * self._width(samples) + 2 * self.core.protocol.input_bytes + 1
        work = self.simulator.work * (self._window.start + self.longest) // self.samples_per_cycle
        step = LANES * self.jobs
        words = min(min(max_bytes // row_bytes, MAX_BATCH_ROWS) // step, _BATCH_WORK // (work + 1))
        return max(words, 1) * step

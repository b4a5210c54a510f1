"""Records leakage traces from a core's Verilog sources, under cocotb and Icarus."""

from __future__ import annotations

import dataclasses
import hashlib
import threading
from typing import Any

import numpy as np

from leaklab._runtime import Array
from leaklab.captures.bench import Raw, Window
from leaklab.captures.cosim.pool import Pool, Row
from leaklab.captures.formats.base import listed
from leaklab.captures.rtl_bench import RtlBench
from leaklab.errors import InputError, unknown
from leaklab.targets.building import Core
from leaklab.targets.primitive import Rows

MODELS = ("toggle", "register")

#: The cycles that each simulator gets at once: a second's worth or so, to report progress.
_BATCH_CYCLES = 2048
#: Captures and analyses go over rows more than once, and simulating one is what costs.
_REMEMBERED_BYTES = 64 << 20
_ROW_OVERHEAD_BYTES = 500


class CocotbBench(RtlBench):
    """A core as it was written. ``pilot`` is some typical inputs."""

    def __init__(
        self,
        core: Core,
        pilot: tuple[Rows, int],
        *,
        model: str | None,
        window: Window,
        noise: float | None,
        seed: int,
        jobs: int,
    ) -> None:
        model = model or MODELS[0]
        if model == "glitch":
            raise InputError("glitches need gates, so --model glitch needs --bench netlist")
        if model not in MODELS:
            raise unknown("leakage model for the cocotb bench", model, MODELS)
        self._pool, self._jobs = Pool(core, model, jobs), jobs
        self._forget()
        provenance = {"bench": "cocotb", "model": model, "simulator": self._pool.version}
        super().__init__(core, window=window, noise=noise, seed=seed, provenance=provenance)
        try:
            self._try_out(*pilot)
        except BaseException:
            self._pool.close()
            raise
        if self._pool.uncounted:
            names = listed(sorted(self._pool.uncounted))
            provenance = {**self.metadata.provenance, "not_fully_counted": names}
            self.metadata = dataclasses.replace(self.metadata, provenance=provenance)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_known": None, "_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._forget()

    def _forget(self) -> None:
        self._known: dict[bytes, Row] = {}
        self._room, self._lock = _REMEMBERED_BYTES, threading.Lock()

    def batch_rows(self, samples: range, max_bytes: int) -> int:
        return self._jobs * max(_BATCH_CYCLES // (self._window.start + self.longest), 16)

    def _simulate(self, packed: Array, traces: Array | None = None, first: int = 0) -> Raw:
        protocol, count = self.core.protocol, len(packed)
        outputs = np.zeros((count, protocol.output_bytes), np.uint8)
        cycles, alarm = np.zeros((count, len(protocol.steps)), np.uint32), np.zeros(count, bool)
        if traces is not None:
            traces[...] = 0
        for index, row in enumerate(self._rows([one.tobytes() for one in packed])):
            if row is not None:
                outputs[index] = np.frombuffer(row.outputs, np.uint8)
                cycles[index], alarm[index] = row.cycles, row.alarm
                if traces is not None:
                    part = row.trace[first : first + traces.shape[1]]
                    traces[index, : len(part)] = part
        return {"outputs": outputs, "cycles": cycles, "alarm": alarm}

    def _rows(self, packed: list[bytes]) -> list[Row | None]:
        keys = [hashlib.sha256(row).digest() for row in packed]
        with self._lock:
            new = {
                key: row for key, row in zip(keys, packed, strict=True) if key not in self._known
            }
            found = dict(zip(new, self._pool.run([*new.values()]), strict=True)) if new else {}
            for key, row in found.items():
                if row is not None and self._room > 0:
                    self._known[key] = row
                    self._room -= row.trace.nbytes + len(row.outputs) + _ROW_OVERHEAD_BYTES
            return [found.get(key) or self._known.get(key) for key in keys]

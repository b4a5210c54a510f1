"""Runs the TVLA and CPA commands on a small and a large file: peak memory, and the ratio of times.

Run: python -m benchmarks.bench_scale [--quick] [--sizes GB GB] [--folder DIR] [--cached]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.bench_statistics import KEY, recording
from leaklab.captures import ArrayTraces, Batch, save
from leaklab.captures.traceset import within

SAMPLES = 5_000
BLOCK_ROWS = 2_000
MEMORY_LIMIT = 1e9
REPEATS = 3
COMMANDS = {"TVLA": ["tvla"], "CPA": ["attack", "cpa", "--point", "aes128.sbox"]}

# A child starts with its parent's peak, so a small parent stands between this process and it.
MEASURING = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
done = subprocess.run([sys.executable, "-m", "leaklab", *sys.argv[1:]], stdout=subprocess.PIPE)
elapsed, used = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(json.dumps([elapsed, peak, done.stdout.decode()]))
"""

# Start-up varies by as much as a gigabyte takes, so it is not subtracted: a small file goes first.
WARMED = """
import contextlib, io, sys, time
from leaklab.cli import run
for path in sys.argv[1:3]:
    start = time.process_time()
    with contextlib.redirect_stdout(io.StringIO()):
        assert run([*sys.argv[3:], path, "--json"]) != 2, "the command failed"
print(time.process_time() - start)
"""


class Cost(NamedTuple):
    """A command's seconds and peak bytes, and the seconds that reading its file takes."""

    elapsed: float
    cpu: float
    peak: int
    read: float


class Generated(ArrayTraces):
    """A recording that is made block by block as it is saved."""

    def __init__(self, blocks: int, grouped: bool) -> None:
        self._blocks, self._grouped = blocks, grouped
        first = self._block(0)
        super().__init__(np.broadcast_to(first.traces[:1], (blocks * BLOCK_ROWS, SAMPLES)))
        self._data = dict(first.data)

    def _block(self, index: int) -> Batch:
        traces, plaintext, groups = recording(BLOCK_ROWS, SAMPLES, seed=index)
        data = {"group": groups.astype(np.uint8)} if self._grouped else {"plaintext": plaintext}
        return Batch(traces, data, index * BLOCK_ROWS)

    def batches(
        self, rows: range | None = None, samples: range | None = None, *, max_bytes: int = 0
    ) -> Iterator[Batch]:
        if within(rows, len(self)) != range(len(self)) or samples:
            raise ValueError("a generated recording is read whole")
        return map(self._block, range(self._blocks))


def evict(path: Path) -> None:
    """Drops a file from the page cache, so that files of every size are read from the disk."""
    with path.open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def bare_read(path: Path) -> float:
    buffer, start = bytearray(32 << 20), time.perf_counter()
    with path.open("rb", buffering=0) as file:
        while file.readinto(buffer):
            pass
    return time.perf_counter() - start


def measure(name: str, path: Path, traces: int) -> tuple[float, int]:
    """The elapsed seconds and the peak bytes of one command, if its answer is right."""
    command = [sys.executable, "-c", MEASURING, *COMMANDS[name], str(path), "--json"]
    elapsed, peak, text = json.loads(subprocess.check_output(command))
    found = json.loads(text)
    right = found["key"] == KEY.tobytes().hex() if name == "CPA" else found["verdict"] != "leak"
    if not right or found["traces"] != traces:
        raise SystemExit(f"{name} gave a wrong answer on {traces:,} traces")
    return elapsed, peak


def warmed_cpu(name: str, small: Path, path: Path) -> float:
    """The CPU seconds of one command, in a process that has just run it on a ``small`` file."""
    command = [sys.executable, "-c", WARMED, str(small), str(path), *COMMANDS[name]]
    return float(subprocess.check_output(command))


def run(name: str, gigabytes: float, options: argparse.Namespace) -> Cost:
    """A command's best times and highest peak on a file that is written for it."""
    source = Generated(max(1, round(gigabytes * 1e9 / (2 * SAMPLES * BLOCK_ROWS))), name == "TVLA")
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        small, path = Path(folder) / "small.h5", Path(folder) / "traces.h5"
        save(Generated(1, name == "TVLA"), small).close()
        save(source, path).close()

        def fresh() -> Path:
            if not options.cached:
                evict(path)
            return path

        read = min(bare_read(fresh()) for _ in range(REPEATS))
        cpu = min(warmed_cpu(name, small, fresh()) for _ in range(REPEATS))
        whole = [measure(name, fresh(), len(source)) for _ in range(REPEATS)]
    return Cost(min(elapsed for elapsed, _ in whole), cpu, max(peak for _, peak in whole), read)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=float, nargs=2, default=[1, 10], metavar="GB")
    parser.add_argument("--quick", action="store_true", help="0.1 and 1 GB")
    parser.add_argument("--folder", help="where the files are written, one at a time")
    parser.add_argument("--cached", action="store_true", help="leave the files in the page cache")
    options = parser.parse_args()
    options.cached |= not hasattr(os, "posix_fadvise")
    sizes = [0.1, 1] if options.quick else options.sizes
    print(f"Traces of {SAMPLES:,} int16, read from {'the cache' if options.cached else 'disk'}")
    print("Seconds, and their ratio to the smaller file's. CPU time leaves out start-up.")
    print("A bare read shows the disk's share.")
    print(f"{'':6}{'GB':>6}{'peak MB':>9}{'elapsed':>16}{'CPU':>16}{'bare read':>16}")
    highest = 0
    for name in COMMANDS:
        times = []
        for size in sizes:
            cost = run(name, size, options)
            times.append((cost.elapsed, cost.cpu, cost.read))
            highest = max(highest, cost.peak)
            pairs = zip(times[-1], times[0], strict=True)
            cells = "".join(f"{seconds:9.2f}{seconds / first:6.1f}×" for seconds, first in pairs)
            print(f"{name:6}{size:6g}{cost.peak / 1e6:9.0f}{cells}", flush=True)
    if highest >= MEMORY_LIMIT:
        raise SystemExit(f"the peak of {highest / 1e6:.0f} MB is over the limit")


if __name__ == "__main__":
    main()

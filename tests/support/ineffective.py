"""SIFA on a core, aimed better than a campaign's own."""

import contextlib

import numpy as np

from leaklab.attacks.campaign.stronger import ineffective_runs
from leaklab.attacks.solvers import fault_solver
from leaklab.captures import Experiment
from leaklab.captures.faults.bench import Choice


class _EveryBit:
    def __init__(self, bench, cycles, nets):
        aims = [{"window": f"{cycle}:{cycle + 1}", "nets": [nets]} for cycle in cycles]
        spaces = [bench.space(Choice(["stuck-0"], ["flip-flop"], 0, **aim)) for aim in aims]
        self.settings = [space.faults(np.arange(len(space))) for space in spaces]

    def biasing(self, runs):
        return np.concatenate(self.settings)


def sifa_on_every_bit(target, cycles, nets):
    """Sticks each of ``nets`` at zero in each of ``cycles``: the result, the key and the runs."""
    source = Experiment(target, 1000, seed=1)

    def inputs(rows):
        return {name: source.field(name, rows) for name in ("key", "plaintext")}

    with contextlib.closing(source._fault_bench((), 3.0)) as bench:
        aim = _EveryBit(bench, cycles, nets)
        given, outputs, labels, runs = ineffective_runs(bench, aim, inputs)
    solver = fault_solver(source.target.primitive)
    result = solver.solve_ineffective(outputs, {"plaintext": given["plaintext"]}, labels)
    return result, given["key"][0].tobytes(), runs

"""Each sampler's time, size and leakage."""

import numpy as np

from leaklab import analysis
from leaklab.captures import Experiment
from leaklab.targets import Target, list_targets
from leaklab.targets.lattice.sampling_rejection import NONE
from leaklab.targets.target import VARIANTS
from scripts.figures import SEED, table

SETTINGS = {"seed": SEED, "jobs": 1}
#: The cycles that the power test of a masked target may simulate, under each model.
BUDGET = {"full": 2e9, "glitch": 1e6}


def samples_per_run(primitive: str) -> float:
    """The mean number of the 32 draws that are accepted."""
    samples = Experiment(f"{primitive}/plain@cortex-m4", 1024, **SETTINGS).field("samples")
    return float(np.mean((samples.view("<i2") != NONE).sum(axis=1)))


def timing(target: Target) -> str:
    """The kinds of dependence on the coins."""
    result = analysis.timing(target, runs=64, **SETTINGS)
    if result.verdict != "leak":
        return "none" if result.verdict == "none-detected" else result.verdict
    return (
        "cycles" if target.platform == "rtl" else ", ".join(sorted({x.kind for x in result.leaks}))
    )


def power(target: Target, cycles: float) -> str:
    """Fixed against random coins without noise: the verdict, the largest t and the traces."""
    model = "glitch" if target.platform == "rtl" else "full"
    most = min(int(BUDGET[model] / cycles), 20_000)
    settings = {"inputs": "fixed-vs-random", "model": model, "noise": 0, **SETTINGS}
    for traces in [most] if target.variant == "masked" else [256, 1024, 4096]:
        result = analysis.tvla(Experiment(target, traces, **settings), jobs=1)
        if result.verdict == "leak":
            break
    if result.verdict == "none-detected":
        return f"none in {traces:,} ({result.max_t:.1f} < {result.threshold:.1f})"
    return f"{result.verdict} in {traces:,}"


def row(target: Target) -> list[str]:
    """One line of a table."""
    masked = target.variant == "masked"
    cost = analysis.cost(target, baseline=None, runs=2 if masked else 256, **SETTINGS)
    sizes = [cost.area_ge] if target.platform == "rtl" else [cost.code_bytes, cost.ram_bytes]
    per_sample = cost.cycles / samples_per_run(target.primitive)
    return [
        f"`{target.primitive.removeprefix('sampler_')}`",
        target.variant,
        f"{per_sample:,.{int(per_sample < 10)}f}",
        *(f"{size:,.0f}" for size in sizes),
        timing(target),
        power(target, cost.cycles),
    ]


def samplers() -> str:
    targets = [one for one in list_targets() if one.primitive.startswith("sampler_")]
    targets.sort(key=lambda one: (one.primitive, list(VARIANTS).index(one.variant)))
    return "\n\n".join(
        table(
            f"{head}|Variant|>Cycles|{sizes}|Timing|Power",
            (row(one) for one in targets if one.platform == platform),
        )
        for head, platform, sizes in (
            ("Firmware", "cortex-m4", ">Code bytes|>RAM bytes"),
            ("Core", "rtl", ">GE"),
        )
    )


FIGURES = {"samplers": samplers}

"""The source papers' tables, made again."""

import functools

from leaklab import analysis, attacks
from leaklab.captures import Experiment
from leaklab.evaluation import paper_tables
from scripts.figures import SEED, table

#: The paper's cycles a word and Spartan-3 slices, and the samples of the first pass.
ARCHITECTURES = {
    "looped": ("16", 253, ":18"),
    "partly-unrolled": ("7 or 8", 255, ":10"),
    "unrolled": ("4", 273, ":6"),
}
_TVLA_TRACES, _CPA_TRACES = 1000, 6000


def paper(name: str) -> str:
    return paper_tables(name, seed=SEED).to_markdown()


def _architecture(name: str) -> list[object]:
    per_word, slices, window = ARCHITECTURES[name]
    cores = ("hummingbird1/encryptor", "hummingbird1/decryptor", "hummingbird1_s3/encryptor")
    targets = [f"{core}@rtl,architecture={name}" for core in cores]
    costs = [analysis.cost(target, seed=SEED) for target in targets]
    classes = Experiment(targets[0], _TVLA_TRACES, inputs="fixed-vs-random", seed=SEED)
    traces = Experiment(targets[0], _CPA_TRACES, window=window, seed=SEED)
    return [
        f"`{name}`",
        f"{(costs[0].cycles - 1) / 8:.0f} ({per_word})",  # four words take as long as initialising
        f"{costs[0].area_ge:,.0f} ({slices} slices)",
        *(cost.area_ge for cost in costs[1:]),
        analysis.tvla(classes).max_t,
        "the key" if attacks.cpa(traces, f"hummingbird1.{name}-hd").verified else "no key",
    ]


def hummingbird() -> str:
    heads = "Architecture|>Cycles a word|>Encryptor, GE|>Decryptor|>Encryptor with S3 alone|"
    heads += f">Largest t in {_TVLA_TRACES:,} traces|CPA on {_CPA_TRACES:,}"
    return table(heads, map(_architecture, ARCHITECTURES))


FIGURES = {
    **{name: functools.partial(paper, name) for name in ("plos", "yao", "saarinen")},
    "hummingbird": hummingbird,
}

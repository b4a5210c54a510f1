"""Cycles and area of the public-key targets, and those that others have published."""

import functools

from leaklab import analysis
from leaklab.captures import Experiment
from leaklab.targets import list_targets, load
from leaklab.targets.target import VARIANTS
from scripts.figures import SEED, table

SCHEMES = (
    *("mlkem768", "frodokem640", "ringlwe256", "newhope", "ntru401", "dlp_ibe512", "mldsa44"),
    *("bliss_b1", "glp", "ringtesla1", "dlp_signature512", "ntrusign251", "ake", "tag_lwe152"),
    *("bluejay", "keccak", "ntt7681", "matrix_product"),
)
CORES = ("ntt7681", "ringlwe256", "matrix_product", "ntru_convolution")

#: Thousands of cycles, for each operation in turn, and who measured them.
PUBLISHED = {
    "mlkem768/plain": ({"keygen": 989, "encaps": 1138, "decaps": 1388}, "pqm4 `clean`, at cc2c1b9"),
    "frodokem640/plain": (
        {"keygen": 90_700, "encaps": 104_100, "decaps": 103_800},
        "pqm4 `opt`, at 3743a66",
    ),
    "mldsa44/plain": ({"keygen": 1874, "sign": 7926, "verify": 2063}, "pqm4 `clean`"),
    "mldsa65/plain": ({"keygen": 3206, "sign": 12_359, "verify": 3377}, "pqm4 `clean`"),
    "mldsa87/plain": ({"keygen": 5342, "sign": 15_580, "verify": 5610}, "pqm4 `clean`"),
    "dlp_ibe512/plain@cortex-m4": ({"encrypt": 973, "decrypt": 319}, "The slides"),
    "dlp_ibe512/plain@cortex-m0": ({"encrypt": 3297, "decrypt": 1155}, "The slides"),
    "dlp_ibe1024/plain@cortex-m4": ({"encrypt": 1719, "decrypt": 557}, "The slides"),
    "dlp_ibe1024/plain@cortex-m0": ({"encrypt": 6203, "decrypt": 2171}, "The slides"),
    "ake/plain": ({"initiate": 3901, "respond": 5334, "finish": 1124}, "The slides"),
}
_SIGNING = ("sign", "initiate", "respond")


@functools.cache
def cycles(target: str, operation: str | None = None) -> float:
    """The mean of 4 runs, or of 64 where the number of attempts varies."""
    name = load(target).operation(operation).name
    runs = 64 if name in _SIGNING else 4
    return float(Experiment(target, runs, operation=name, seed=SEED).field("cycles").mean())


def schemes() -> str:
    exist = {one.name for one in list_targets()}

    def row(primitive: str) -> list[object]:
        names = [f"{primitive}/{variant}@cortex-m4" for variant in VARIANTS]
        counts = [cycles(name) / 1000 if name in exist else None for name in names]
        return [f"`{primitive}`", f"`{load(names[0]).operation().name}`", *counts]

    return table("Primitive|Operation|" + "|".join(f">`{v}`" for v in VARIANTS), map(row, SCHEMES))


def cores() -> str:
    def cell(name: str) -> str:
        cost = analysis.cost(name, baseline=name, runs=4, seed=SEED)
        return f"{cost.area_ge:,.0f}; {cost.cycles:,.0f}"

    variants = [variant for variant in VARIANTS if variant != "constant-time"]
    rows = ([f"`{name}`", *(cell(f"{name}/{v}@rtl") for v in variants)] for name in CORES)
    return table("Core|" + "|".join(f">`{variant}`" for variant in variants), rows)


def published() -> str:
    def row(target: str) -> list[str]:
        theirs, source = PUBLISHED[target]
        each = (f"`{op}` {cycles(target, op) / 1000:,.0f} ({n:,})" for op, n in theirs.items())
        return [f"`{target}`", ", ".join(each), source]

    cores = [
        ("`ringlwe256/plain@rtl`", cycles("ringlwe256/plain@rtl"), "2,800; 4,404; 66,338"),
        ("`dlp_ibe512/plain@rtl`", cycles("dlp_ibe512/plain@rtl"), "13,958 and 9,530"),
    ]
    return "\n\n".join(
        [
            table("Target|Thousands of cycles|Published by", map(row, PUBLISHED)),
            table("Decryption core|>Cycles|The slides' cores", cores),
        ]
    )


FIGURES = {"scheme-cycles": schemes, "lattice-cores": cores, "published-cycles": published}

"""Scan chains: each defence on four ciphers, the other variants, and Hummingbird's MISR."""

from collections.abc import Iterator

from leaklab.attacks import scan
from leaklab.attacks.scanning.api import DEFAULT_FAULTS, DEFAULT_PATTERNS, DEFAULT_QUERIES
from leaklab.attacks.scanning.study import Study
from leaklab.targets import load
from leaklab.targets.rtl.scan.defences import DEFENCES, Defence
from scripts.figures import SEED, table
from scripts.figures.papers import ARCHITECTURES

CIPHERS = ("aes128", "present80", "hummingbird1", "trivium")


def _outcome(target: str, defence: str) -> str:
    result = scan(target, defence, seed=SEED, score=False)
    if not result.verified:
        return result.verdict
    return f"the key in {result.queries:,} queries, {result.attempts[-1].attack}"


def _defended(cipher: str) -> Iterator[list[object]]:
    study = Study(load(f"{cipher}/plain@rtl"), seed=SEED)
    for name in DEFENCES:
        scanned = study.scanned(Defence.parse(name))
        score = study.score(scanned, DEFAULT_PATTERNS, DEFAULT_FAULTS)
        result = study.result(scanned, score, DEFAULT_QUERIES)
        yield [
            *(f"`{cipher}`" * (name == "none"), f"`{name}`", result.verdict, result.queries),
            f"{score.added_ge:,.0f} ({score.overhead:.1%})",
            *(f"{score.coverage:.1%}", f"{score.coverage_retained:.1%}"),
        ]


def defences() -> str:
    rows = (row for cipher in CIPHERS for row in _defended(cipher))
    return table("Core|Defence|Verdict|>Queries|>Added GE|>Coverage|>Retained", rows)


def variants() -> str:
    names = [f"{one}/{variant}@rtl" for one in CIPHERS for variant in ("ced", "shuffled", "masked")]
    rows = ([f"`{name}`", _outcome(name, "none"), _outcome(name, "misr")] for name in names)
    return table("Target|Undefended|`misr`", rows)


def misr() -> str:
    def row(name: str) -> list[str]:
        cores = (f"hummingbird1{s3}/encryptor@rtl,architecture={name}" for s3 in ("", "_s3"))
        return [f"`{name}`", *(_outcome(core, "misr") for core in cores)]

    return table("Behind a MISR|Hummingbird-1|With S3 alone", map(row, ARCHITECTURES))


FIGURES = {"scan-defences": defences, "scan-variants": variants, "scan-misr": misr}

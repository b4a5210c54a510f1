"""The ready attacks: against their victims, their countermeasures, and the published figures."""

import functools

from leaklab._wording import amount
from leaklab.attacks import ScenarioResult, list_scenarios, play
from scripts.figures import SEED, table

#: Reruns against a countermeasure that only slows an attack, with the runs that they may use.
SLOWED = (
    ("basemul-cpa", "mlkem512/shuffled", 40_000),
    ("convolution-cpa", "ntru167/shuffled", None),
    ("product-cpa", "dlp_ibe512/shuffled", 4096),
    ("pointwise-cpa", "mldsa44/shuffled", None),
    ("ntt-template", "ntt257_reduced/masked", None),
    ("sampler-template", "bliss_b1/masked", None),
    ("residue-trace", "bluejay/masked", None),
    ("residue-trace", "bluejay/shuffled", None),
    ("row-power", "tag_lwe152/shuffled", None),
)
SIGNERS = ("mldsa44", "bliss1", "glp", "ringtesla1", "dlp_signature512")
CHECKS = ("loop-count", "zero", "recompute", "verify-after-sign", "all")
_ABORT = "Espitau, Fouque, Gérard, Tibouchi"
PUBLISHED = (
    ("loop-abort", "bliss1/plain", _ABORT, "The key from a few faulty runs, sometimes one"),
    ("loop-abort", "glp/plain", "", ""),
    ("loop-abort", "ringtesla1/plain", "", ""),
    ("loop-abort", "dlp_signature512/plain", "", ""),
    (
        *("loop-abort", "mldsa44/plain", "Ulitzsch and others"),
        "5 faulty signatures, from shuffled Dilithium on a Cortex-M4",
    ),
    ("differential-fault", "mldsa44/plain", "Groot Bruinderink, Pessl", "One random fault"),
    (
        *("kamal-youssef", "ntrusign251/plain", "Kamal, Youssef"),
        "One fault and a skipped norm check, with success about 1/2 at q = 128",
    ),
    (
        *("flush-reload", "bliss1/plain", "Groot Bruinderink, Hülsing, Lange, Yarom"),
        "450 signatures through a perfect channel; under 3,500 on real processors",
    ),
    ("sampler-template", "bliss1/shuffled", "Pessl", "7,000 signatures"),
    ("pointwise-cpa", "mldsa44/plain", "", "None confirmed for software"),
    ("product-cpa", "dlp_ibe512/plain", "", "None known"),
)


@functools.cache
def played(name: str, target: str, runs: int | None = None) -> ScenarioResult:
    return play(name, target, runs, seed=SEED)


def outcome(result: ScenarioResult) -> str:
    if result.verified:
        return f"{'part' if result.bits_left else 'won'} in {result.runs:,}"
    return "alarm" if result.detected else f"failed in {result.runs:,}"


def every_attack() -> str:
    rows, last = [], ""
    for one in sorted(list_scenarios(), key=lambda one: one.primitives[0]):
        if (primitive := one.primitives[0]) == "dlp_signature1024":
            continue
        victim = outcome(played(one.name, f"{primitive}/{one.breaks}"))
        rerun = None
        if one.countermeasure:
            result = played(one.name, f"{primitive}/{one.countermeasure}")
            rerun = f"`{one.countermeasure}`: {outcome(result)}"
            rerun = f"**{rerun}**" if result.verified else rerun
        first = f"`{primitive}`" * (primitive != last)
        rows.append([first, f"`{one.name}`", one.channel, f"`{one.breaks}`: {victim}", rerun])
        last = primitive
    return table("Primitive|Attack|Channel|Its victim|Its countermeasure", rows)


def slowed() -> str:
    rows = ([f"`{one[1]}`", f"`{one[0]}`", outcome(played(*one))] for one in SLOWED)
    return table("Target|Attack|Outcome", rows)


def checks() -> str:
    def row(signer: str) -> list[str]:
        targets = (f"{signer}/ced" + f",check={check}" * (check != "all") for check in CHECKS)
        return [f"`{signer}`", *(outcome(played("loop-abort", one)) for one in targets)]

    return table("`loop-abort` on|" + "|".join(f"`{one}`" for one in CHECKS), map(row, SIGNERS))


def published() -> str:
    def row(name: str, target: str, authors: str, theirs: str) -> list[str]:
        result = played(name, target)
        ours = amount(result.runs, "run") if result.verified else "failed"
        ours += f", {result.faults:,} of them faulted" * (0 < result.faults < result.runs)
        return [f"`{name} {target}`", ours, authors, theirs]

    return table("Attack and target|Ours|Paper|Published", (row(*one) for one in PUBLISHED))


FIGURES = {
    "ready-attacks": every_attack,
    "slowed-attacks": slowed,
    "signers-checks": checks,
    "published-attacks": published,
}

"""Every cipher and variant, from one evaluation. Its report stays in ``build/comparison``."""

import sys
from collections.abc import Iterator
from typing import Any

from leaklab.evaluation import evaluate
from scripts.figures import DOCS, table

#: Gate equivalents of dedicated hardware, from table 4 of Plos, Groß and Feldhofer.
QUOTED = {
    "aes128": "3,100 (Hämäläinen et al.); 3,400 with decryption (Feldhofer et al.)",
    "present80": "1,075 (Poschmann)",
    "sea96_8": "3,758 (Macé et al.)",
    "trivium": "2,390 (Feldhofer and Wolkerstorfer)",
    "xtea": "2,636 (Feldhofer and Wolkerstorfer)",
}
_SECURITY = {
    "timing": "Timing",
    "tvla1": "TVLA",
    "power": "Power attack",
    "faults": "Single faults",
    "fault_attack": "Fault attack",
}
_PLATFORMS = {
    "cortex-m4": ("Firmware on the Cortex-M4", "code_bytes", "Code bytes"),
    "cortex-m0": ("Firmware on the Cortex-M0", "code_bytes", "Code bytes"),
    "tag8": ("Programs on tag8", "code_bytes", "Code bytes"),
    "rtl": ("RTL", "area_ge", "GE"),
}

Row = dict[str, Any]


def _security(row: Row, column: str) -> str:
    finding = row["findings"][column]
    state = finding["state"].replace("-", " ")
    if column == "fault_attack" and state == "broken":
        return str(finding["extent"]).removeprefix("by ")
    if column == "power" and state == "broken":
        name = finding["remark"].partition(" by ")[0]
        return f"{finding['figures']['needed']:,}, {name}"
    if column == "power" and state in ("vulnerable", "not broken"):
        return f"{state} {finding['extent'].removesuffix(' traces')}"
    return str(state)


def _cost(row: Row, column: str) -> object:
    return row["findings"][column]["figures"].get("value")


def tables(rows: list[Row]) -> Iterator[str]:
    """The headings and tables for the rows of a ``results.json``."""
    for platform, (title, size, unit) in _PLATFORMS.items():
        costs = {"cycles": "Cycles", size: unit, "random_bits": "Random bits"}
        cells = [
            [
                f"`{row['primitive']}/{row['variant']}`",
                *(_security(row, column) for column in _SECURITY),
                *(_cost(row, column) for column in costs),
            ]
            for row in rows
            if row["platform"] == platform
        ]
        yield f"### {title}"
        yield table(
            "|".join(["Target", *_SECURITY.values(), *(f">{c}" for c in costs.values())]), cells
        )
    cells = [
        [f"`{name}`", QUOTED.get(name, "none quoted"), _cost(row, "area_ge"), _cost(row, "cycles")]
        for row in rows
        if (row["platform"], row["variant"]) == ("rtl", "plain")
        for name in [row["primitive"]]
    ]
    yield "### Area beside dedicated hardware"
    yield table("Cipher|Quoted GE|>`plain` here, GE|>Its cycles", cells)


def ciphers() -> str:
    result = evaluate([], DOCS.parent / "build/comparison", plan=DOCS / "comparison.toml")
    if result.status == 2:
        sys.exit(f"a step failed; see {result.files[0]}")
    return "\n\n".join(tables(sorted(result.to_dict()["rows"], key=lambda row: row["primitive"])))


FIGURES = {"ciphers": ciphers}

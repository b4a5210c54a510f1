"""Turns a design into a netlist, and keeps it for next time."""

from __future__ import annotations

import hashlib
import json

from leaklab.targets.cache import cached
from leaklab.targets.rtl.design import Design, Staged
from leaklab.targets.rtl.flattening import REGISTER_MARK, Flattened
from leaklab.targets.rtl.netlist import Netlist
from leaklab.targets.rtl.ordering import ordered
from leaklab.targets.rtl.yosys import find_yosys, run_yosys

_MERGE_LOGIC = "opt_merge t:* t:$*dff* t:$_*DFF* %u %d"
_TIDY = ("opt_expr -mux_bool", _MERGE_LOGIC, "opt_clean")

#: Yosys's ``synth`` without what undoes a countermeasure. Modules stay apart, so that redundant
#: copies survive. ABC, which would combine shares, does not run. No register is merged, recoded or
#: moved into a memory, and no logic is shared between the two sides of a multiplexer.
SCRIPT = (
    "proc",
    "tribuf",
    f"setattr -set {REGISTER_MARK} 1 t:$*dff* t:$*latch* %u %co:+[Q] w:* %i",
    *_TIDY,
    "opt_muxtree",
    "opt_reduce",
    "opt_expr",
    "opt_clean",
    "alumacc",
    "memory_collect",
    "memory_map",
    *_TIDY,
    "techmap",
    *_TIDY * 3,
)

#: Raise this when the nets are numbered or named anew. The glitch model's delays go by number.
_NUMBERING = 1
_REMEMBERED = 16
_recent: dict[str, Netlist] = {}


def synthesise(design: Design) -> Netlist:
    """The netlist of ``design``, from the cache if none of its files has changed."""
    staged, version = Staged(design), find_yosys().version
    build = hashlib.sha256(repr((staged.digest, SCRIPT, _NUMBERING, version)).encode()).hexdigest()

    def make() -> bytes:
        modules = json.loads(run_yosys(staged, [*SCRIPT, "write_json out.json"], "out.json"))
        provenance = {"build_hash": build[:16], "synthesiser": version}
        return ordered(Flattened(modules["modules"], staged), provenance).stored

    key = repr((build, staged.shown))
    if key not in _recent:
        if len(_recent) >= _REMEMBERED:
            del _recent[next(iter(_recent))]
        _recent[key] = Netlist.from_bytes(cached("netlists", key, make))
    return _recent[key]

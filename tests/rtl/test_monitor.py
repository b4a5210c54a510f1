"""The power monitor, inside Icarus."""

import sys
from pathlib import Path

from leaklab.captures import open_traces
from tests.support.commands import ROOT, leaklab
from tests.support.guides import blocks
from tests.support.simulators import call, cocotb_tests, needs

pytestmark = needs("iverilog")


def test_the_monitor_bench(tmp_path):
    source = Path(__file__).with_name("monitored.v")
    assert "PASS=6" in cocotb_tests(tmp_path, source, "monitored", "tests.rtl.monitor_bench")


def test_the_example_in_the_docs(tmp_path):
    for _, name, text in blocks(ROOT / "docs/rtl.md"):
        if name:
            (tmp_path / name).write_text(text)
    call(tmp_path, sys.executable, "test_power.py")
    with open_traces(tmp_path / "whiten.h5") as traces:
        whitened = [int.from_bytes(row) ^ 0x2B7E1516 for row in traces.field("plaintext")]
        assert [int.from_bytes(row) for row in traces.field("ciphertext")] == whitened
        assert traces.read().tolist() == [[0, value.bit_count()] for value in whitened]
    result = leaklab("tvla", tmp_path / "whiten.h5", "--json").json
    assert (result["verdict"], result["traces"]) == ("leak", 400)
    assert not list(tmp_path.rglob("*.vcd")) + list(tmp_path.rglob("*.fst"))

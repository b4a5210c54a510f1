"""A core that is too long to test whole under glitches is never called clean."""

import pytest

from leaklab.evaluation import evaluate
from leaklab.evaluation.subjects import Subject
from tests.support.simulators import own_core

CORE = """
module core (input clk_i, input rst_ni, input start_i, input [15:0] x_i, output [15:0] y_o);
  reg [15:0] x_q;
  always @(posedge clk_i) x_q <= x_i;
  assign y_o = x_q;
endmodule
"""
SETTINGS = """
[operations.wait]
latency = 41_000
fields.x = { size = 1, role = "secret", shared = 2 }
fields.y = { size = 1, role = "output", shared = 2 }
"""


def test_only_its_start_is_tested_under_glitches(tmp_path):
    target = own_core(tmp_path, CORE, SETTINGS)
    (tmp_path / "plan.toml").write_text("seed = 1\ntvla1.traces = 256\n")
    done = evaluate([str(target)], tmp_path / "out", plan=tmp_path / "plan.toml", only=["tvla1"])
    found = done.rows[0].findings["tvla1"]
    assert (found.state, found.remark) == ("inconclusive", "only its start")
    assert "first 256 cycles were tested under glitches" in found.summary
    assert ["--window 0:4096" in command for command in found.commands] == [False, True]


@pytest.mark.parametrize(
    ("length", "state"), [(250_000, "none-detected"), (500_000, "inconclusive")]
)
def test_so_it_is_for_a_core_of_many_nets(length, state, tmp_path, monkeypatch):
    monkeypatch.setattr(Subject, "length", length)
    target = own_core(tmp_path, CORE, SETTINGS.replace("41_000", "1000"))
    (tmp_path / "plan.toml").write_text("seed = 1\ntvla1.traces = 256\n")
    done = evaluate([str(target)], tmp_path / "out", plan=tmp_path / "plan.toml", only=["tvla1"])
    found = done.rows[0].findings["tvla1"]
    assert found.state == state
    assert ("first 500 cycles were tested under glitches" in found.summary) == (length > 250_000)
    assert ("--delays 2" in found.commands[-1]) == (length > 250_000)

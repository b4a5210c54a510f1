"""The cost of RTL, against designs small enough to count."""

import pytest

from leaklab.analysis import cost
from leaklab.targets import load
from leaklab.targets.building import core
from leaklab.targets.rtl import area as mapping
from leaklab.targets.rtl.area import ModuleArea, area
from leaklab.targets.rtl.design import Design
from tests.support.commands import leaklab
from tests.support.small_cores import small_core

FLIP_FLOP, RESET_FLIP_FLOP = 17 / 3, 20 / 3
XOR = """module x #(parameter W = 1) (input [W-1:0] a, b, output [W-1:0] y);
  assign y = a ^ b;
endmodule"""


def area_of(folder, body, before=""):
    ports = "input clk_i, input rst_ni, input [3:0] a, b, output [3:0] y"
    (folder / "own.v").write_text(f"{before}\nmodule own ({ports});\n{body}\nendmodule")
    return area(Design(folder, (folder / "own.v",), "own", "clk_i", None))


@pytest.mark.parametrize(
    ("body", "expected", "flip_flops", "depth"),
    [
        ("assign y = a;", 0, 0, 0),
        ("assign y = ~(a & b);", 4, 0, 1),
        ("assign y = ~a;", 4 * 2 / 3, 0, 1),
        ("assign y = ^a;", 3 * 2, 0, 2),
        ("assign y = !(a[0] && a[1] || b[0] && b[1]);", 5 / 3, 0, 1),
        ("assign y = (a & b) | (a & ~b);", 0, 0, 0),
        (
            "reg [3:0] q; always @(posedge clk_i) q <= q ^ a; assign y = q ^ b;",
            16 + 4 * FLIP_FLOP,
            4,
            1,
        ),
        (
            "reg q; always @(posedge clk_i, negedge rst_ni) if (!rst_ni) q <= 1; else q <= a[0];"
            "assign y = q;",
            RESET_FLIP_FLOP,
            1,
            0,
        ),
    ],
)
def test_small_designs(tmp_path, body, expected, flip_flops, depth):
    found = area_of(tmp_path, body)
    assert (found.area_ge, found.flip_flops, found.depth) == (round(expected, 2), flip_flops, depth)


@pytest.mark.parametrize("yosys", ["", pytest.param("yowasp", marks=pytest.mark.full)])
def test_copies_count_apart_and_paths_cross_modules(tmp_path, yosys, monkeypatch):
    monkeypatch.setenv("LEAKLAB_YOSYS", yosys)
    body = """wire [3:0] p, q, unused;
    x #(4) one (a, b, p), two (a, b, q), idle (a, b, unused);
    x #(2) low (p[1:0], q[1:0], y[1:0]);
    assign y[3:2] = ~(p[3:2] & q[3:2]);"""
    found = area_of(tmp_path, body, XOR)
    assert found.modules == (ModuleArea("x", 3, 2 * (4 + 4 + 2), 0), ModuleArea("own", 1, 2, 0))
    assert found.depth == 2


def test_a_very_wide_comparison_is_mapped_beside_other_modules(tmp_path):
    same = "module same (input [4095:0] a, b, output y); assign y = a == b; endmodule"
    body = "same wide ({1024{a}}, {1024{b}}, y[3]); x #(3) narrow (a[2:0], b[2:0], y[2:0]);"
    wide, narrow, _ = area_of(tmp_path, body, f"{XOR}\n{same}").modules
    # An XOR for each bit, and a tree that is smaller than one of two-input ANDs.
    assert wide.module == "same" and 2 * 4096 < wide.area_ge < 2 * 4096 + 4095 * 4 / 3
    assert narrow == ModuleArea("x", 1, 6, 0)


def test_area_is_cached_until_the_source_changes(tmp_path, monkeypatch):
    first = area_of(tmp_path, "assign y = a ^ b;")
    monkeypatch.setattr(mapping, "run_yosys", lambda *_: 1 / 0)
    assert area_of(tmp_path, "assign y = a ^ b;") == first
    with pytest.raises(ZeroDivisionError):
        area_of(tmp_path, "assign y = a | b;")


def test_the_figures_of_a_known_core(tmp_path):
    body = """reg [2:0] step_q;
    always @(posedge clk_i) step_q <= {step_q, start_i};
    assign done_o = step_q[2];
    assign y_o = key_i[7:0] ^ key_i[15:8];"""
    held = 'random = { cycles = 99 }\nfields.order = { size = 1, role = "random" }'
    ports = "input [4:0] random_i, input [5:0] order_i"
    target = small_core(tmp_path, body, ports=ports, operation=held, shares=2)
    quiet, busy = (cost(target, values={"key": k, "x": "00"}, masks_off=True) for k in ("00", "07"))
    assert (quiet.cycles, quiet.area_ge, quiet.flip_flops, quiet.depth) == (3, 16 + 17, 3, 1)
    assert quiet.random_bits == 8 + 6 + 5 * 3
    assert quiet.toggles == 2 + 2 + 2 + 1  # the pulse, which the last flip-flop only raises
    assert quiet.energy == quiet.toggles + 2 * 3 * 3
    assert busy.energy - quiet.energy == 3 + 3  # ports and XORs
    assert quiet.instructions is quiet.code_bytes is quiet.ram_bytes is quiet.baseline is None


def test_duplication_doubles_every_module_of_the_plain_core():
    done = leaklab("cost", "aes128/ced@rtl", "-n", 16, "--json").json
    assert done["baseline"]["target"] == "aes128/plain@rtl"
    ours, plain = ({m["module"]: m for m in one["modules"]} for one in (done, done["baseline"]))
    for name, module in plain.items():
        assert ours[name]["area_ge"] == pytest.approx(2 * module["area_ge"], rel=0.05)
    assert done["flip_flops"] == len(core(load("aes128/ced@rtl")).netlist.flops) == 2 * 266
    assert done["ratios"]["area_ge"] > 2 and done["ratios"]["cycles"] == 1
    assert done["area_ge"] == pytest.approx(sum(m["area_ge"] for m in ours.values()), abs=0.01)
    assert "aes_sbox" in leaklab("cost", "aes128/ced@rtl", "-n", 16).out

"""``evaluate`` has an answer for every scheme and kernel. The comparison covers the ciphers."""

import pytest

from leaklab.evaluation import evaluate
from tests.support.built_in import each, symmetric

PLAN = """
seed = 1
timing.runs = 64
tvla1.traces = 512
tvla2.traces = 512
faults.runs = 256
cost.runs = 8
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """One for all the targets, so that the controls on each ``plain`` run once."""
    folder = tmp_path_factory.mktemp("evaluations")
    (folder / "plan.toml").write_text(PLAN)
    return folder


@each(lambda target: not symmetric(target), full=lambda t: t.name != "keccak/masked@cortex-m4")
def test_no_step_fails(target, folder):
    (row,) = evaluate([target.name], folder / "report", plan=folder / "plan.toml").rows
    assert not {name: one.summary for name, one in row.findings.items() if one.state == "failed"}
    assert row.findings["cycles"].state == "measured"
    assert all(row.findings[name].method for name in ("timing", "tvla1", "tvla2", "faults"))

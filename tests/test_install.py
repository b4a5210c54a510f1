"""The package works outside the checkout, however it was installed."""

import json
import os
import subprocess
import sys

import pytest

from leaklab.targets import list_targets
from tests.support.commands import ROOT

pytestmark = pytest.mark.full

BUILD_ALL = """
import json
from leaklab.targets import build, list_targets
print(json.dumps({one.name: str(build(one)) for one in list_targets()}))
"""


def call(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clone")
    call("git", "clone", ROOT, folder, cwd=ROOT)
    return folder


@pytest.mark.parametrize("kind", ["wheel", "sdist", "git"])
def test_the_demo_runs_after_installing(kind, clone, tmp_path):
    source = f"git+{clone.as_uri()}"
    if kind != "git":
        call(sys.executable, "-m", "build", f"--{kind}", "-o", tmp_path / "dist", cwd=clone)
        (source,) = (tmp_path / "dist").iterdir()
        assert kind == "sdist" or "-cp311-abi3-" in source.name
    call(sys.executable, "-m", "venv", "env", cwd=tmp_path)
    call(tmp_path / "env/bin/pip", "install", source, "ipykernel", "nbclient", cwd=tmp_path)
    result = json.loads(call(tmp_path / "env/bin/leaklab", "demo", "--json", cwd=tmp_path))
    assert result["cpa"]["verified"] and result["evaluation"]["status"] == 0
    assert "<svg" in (tmp_path / "leaklab-demo/report.html").read_text()
    assert "deliberate flaw" in result["flawed"]["leaks"][0]["source"]
    core = ("evaluate", "present80/plain@rtl", "--only", "tvla1", "-o", "report")
    assert "Leak in" in call(tmp_path / "env/bin/leaklab", *core, cwd=tmp_path)
    call(tmp_path / "env/bin/leaklab", "course", "lessons", "--solved", cwd=tmp_path)
    call(tmp_path / "env/bin/jupyter", "execute", "lessons/08-masking.ipynb", cwd=tmp_path)
    call(tmp_path / "env/bin/leaklab", "new", "mine", cwd=tmp_path)
    assert "flash" in call(tmp_path / "env/bin/leaklab", "build", "mine", cwd=tmp_path)
    built = json.loads(call(tmp_path / "env/bin/python", "-c", BUILD_ALL, cwd=tmp_path))
    assert list(built) == [target.name for target in list_targets()]
    for target, text in built.items():
        sizes = {"rtl": "flip-flops", "tag8": "ROM"}
        assert sizes.get(target.partition("@")[2], "flash") in text

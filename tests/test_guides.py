"""The examples in the docs run, and print what the pages show."""

import io
import re
import shutil
from pathlib import Path

import pytest
import typer

from leaklab.cli.app import app
from leaklab.cli.playing import PLAY
from tests.support.commands import ROOT
from tests.support.guides import blocks, follow, shell

DOCS = ROOT / "docs"
PAGES = sorted(DOCS.glob("*.md"))
_OWN_TESTS = ("quick-start.md", "adding-a-primitive.md")


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.stdin", io.StringIO())


def test_the_quick_start_ends_in_a_gate_that_works():
    source = Path("mine/cipher.c")
    assert {done.status for done in follow(DOCS / "quick-start.md", quoted=source)} == {0, 1}
    source.write_text("#define ONE_LOOP\n" + source.read_text())
    assert shell(["sh", "gate.sh"]).status == 1


@pytest.mark.examples
def test_a_cipher_is_added_by_its_folder_and_its_known_answers(tmp_path, shared, monkeypatch):
    page = DOCS / "adding-a-primitive.md"
    files = {file for _, file, _ in blocks(page) if file}
    assert {file for file in files if not file.startswith("leaklab/targets/led64/")} == {
        "tests/targets/vectors/led64.json"
    }
    for folder in ("leaklab", "tests"):
        shutil.copytree(ROOT / folder, folder, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    monkeypatch.setenv("LEAKLAB_TEST_DATA", str(shared.resolve()))
    listed, attacked, tested = follow(page, root=tmp_path)
    assert "led64/plain@cortex-m0" in listed.out and "Key recovered" in attacked.out
    assert tested.status == 0 and int(re.search(r"(\d+) passed", tested.out)[1]) >= 8, tested.out


def runnable(page):
    return any(language in ("console", "python") and not file for language, file, _ in blocks(page))


@pytest.mark.examples
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if runnable(page) and page.name not in _OWN_TESTS],
    ids=lambda page: page.name,
)
def test_the_examples_of_a_page_run(page):
    """``follow`` asserts that no command fails, and that each prints what the page shows."""
    assert all(done.out for done in follow(page))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_that_are_not_run_have_real_options(page):
    """Those in ``sh`` blocks need a board, a cluster, a reader's own files or a long wait."""
    for language, _, text in blocks(page):
        for line in re.findall(r"^(?:\$ )?leaklab (.*)", text.replace("\\\n", ""), re.MULTILINE):
            assert language, f"say whether this is run, with console or sh: {line}"
            command, words = typer.main.get_command(app), line.partition("#")[0].split()
            while hasattr(command, "commands"):
                command = command.commands.get(words.pop(0)) or command.commands[PLAY]
            known = {name for one in command.params for name in (*one.opts, *one.secondary_opts)}
            assert set(re.findall(r"(?<![\w-])--?[a-z][\w-]*", " ".join(words))) <= known, line

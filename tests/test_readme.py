"""The README's examples run, and the documentation's links lead somewhere."""

import re

import pytest

from scripts import figures, reference
from tests.support.commands import ROOT, leaklab

README = (ROOT / "README.md").read_text()


def blocks(language):
    found = re.findall(rf"```{language}\n(.*?)```", README, re.DOTALL)
    assert found
    return found


def test_the_commands_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    printed = ""
    for line in "".join(blocks("console")).splitlines():
        done = leaklab(*line.partition("#")[0].split()[1:])
        assert done.status in (0, 1), done
        printed += done.out
    (place,) = re.findall(r"masking_thumb\.S:\d+ +mov r5, r4 +register", README)
    assert place.split() in [line.split()[3:8] for line in printed.splitlines()]
    assert "Key recovered" in printed


def test_the_python_runs(capsys):
    for code in blocks("python"):
        exec(code, {})
    assert capsys.readouterr().out.startswith("leak ")


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))], ids=lambda page: page.name
)
def test_links_resolve(page):
    assert page.name == "README.md" or f"(docs/{page.name})" in README
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        text = (page.parent / file if file else page).read_text(errors="replace")
        headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
        assert not anchor or anchor in [
            re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings
        ]


def test_the_page_of_the_api_is_current():
    assert (ROOT / "docs/python-api.md").read_text().splitlines() == list(reference.python_api())


def test_no_row_of_the_target_table_is_outdated():
    """A new primitive need not touch the docs, so it may be missing."""
    rows = [
        line for line in (ROOT / "docs/target-table.md").read_text().splitlines() if line[:1] == "|"
    ]
    assert len(rows) > 30 and set(rows) <= set(reference.target_table())


def test_every_measured_table_stands_once_and_is_filled():
    pages = "".join(page.read_text() for page in figures.DOCS.glob("*.md"))
    blocks = list(figures.BLOCK.finditer(pages))
    assert sorted(block[2] for block in blocks) == sorted(figures.figures())
    assert all(block[0].count("\n|") >= 3 for block in blocks)

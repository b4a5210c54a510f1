"""The papers' tables beside ours."""

import pytest

from leaklab.evaluation import paper_tables
from leaklab.evaluation.papers._api import paper_names
from leaklab.evaluation.papers._tables import Figure, PaperTables, Row, Table, leakage
from tests.support.commands import leaklab


@pytest.mark.parametrize(
    ("figure", "worse", "text"),
    [
        (Figure(1250, 1000), False, "1,250 (1,000)"),
        (Figure(1251, 1000), True, "! 1,251 (1,000)"),
        (Figure(7.9, 10, "higher", 1), True, "! 7.9 (10.0)"),
        (Figure(20, 10, "higher"), False, "20 (10)"),
        (Figure(20, 10, None), False, "20 (10)"),
        (Figure(None, 10), False, "(10)"),
        (Figure("leak"), False, "leak"),
    ],
)
def test_a_figure_is_marked_when_it_is_a_quarter_worse(figure, worse, text):
    assert (figure.worse, str(figure)) == (worse, text)


def test_every_form_has_the_figures_and_the_notes():
    rows = [Row("a", {"cycles": Figure(30, 10)}, "slow"), Row("b", {"GE": Figure(5, 6)})]
    result = PaperTables("x", "Somebody", {"3": Table("Costs", rows, ["modelled"])}, {})
    assert "| a | ! 30 (10) |  |" in result.to_markdown()
    assert all(
        "a: slow" in text and "modelled" in text for text in (str(result), result.to_markdown())
    )
    first = result.to_dict()["tables"]["3"]["rows"][0]
    assert first["figures"] == {"cycles": {"ours": 30, "printed": 10, "worse": True}}


def test_the_leakage_column_gives_both_verdicts():
    assert leakage("aes128/plain", 200, seed=1).ours.startswith("leak, t ")
    assert leakage("aes128/masked", 500, seed=1).ours.startswith("none-detected")


def test_wrong_names_are_refused():
    assert "unknown paper" in leaklab("paper", "__init__").error
    for name in paper_names():
        assert "unknown table" in leaklab("paper", name, "--table", "99").error


@pytest.mark.full
@pytest.mark.parametrize("name", paper_names())
def test_each_figure_that_is_a_quarter_worse_is_explained(name):
    rows = [row for table in paper_tables(name, seed=1).tables.values() for row in table.rows]
    assert rows
    for row in rows:
        assert row.note or not any(figure.worse for figure in row.figures.values()), row

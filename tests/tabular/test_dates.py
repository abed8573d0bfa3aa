from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from classifier import bayes, dates
from classifier.columns import Column
from classifier.errors import Refusal
from classifier.services.data import column_kinds, duplicates
from tests.support import build
from tests.tabular.files import load


def column_of(*cells):
    return "text\tsent\tlabel\n" + "".join(f"a few words\t{cell}\ta\n" for cell in cells)


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        *[
            (cell, "2024-03-14 00:00")
            for cell in [
                "2024-03-14",
                "2024/3/14",
                "2024年3月14日",
                "14/03/2024",
                "3/14/24",
                "14.3.24",
                "14-Mar-24",
                "14MAR2024",
                "14th of March 2024",
                "March 14th, 2024",
                "Thursday, March 14, 2024",
                "14. März 2024",
                "14 mars 2024",
                "14 de marzo de 2024",
                "20240314",
                "45365",
                "1710374400",
                "1710374400000",
                "3/14/2024 12:00\u202fAM",
            ]
        ],
        *[
            (cell, "2024-03-14 21:10")
            for cell in [
                "14/Mar/24 9:10 PM",
                "2024-03-14T21:10:00.123Z",
                "2024-03-14 22:10:00+01:00",
                "Thu, 14 Mar 2024 16:10:00 -0500 (EST)",
                "Thu Mar 14 21:10:00 +0000 2024",
                "2024-03-14 21:10 UTC",
                "Mar 14, 2024 at 9:10 p.m.",
                "2024/03/14 10:10:00 PM GMT+1",
            ]
        ],
        ("03.04.2024", "2024-04-03 00:00"),
        ("04/04/2024", "2024-04-04 00:00"),
        ("2024-03", "2024-03-01 00:00"),
    ],
)
def test_the_usual_spellings_are_read(cell, moment):
    assert dates.read(cell, "unstated") == datetime.fromisoformat(moment)


@pytest.mark.parametrize("cell", ["03/04/2024", "31/31/2024", "2023-02-29", "12 Monkeys 95", "7", "soon", ""])
def test_what_is_ambiguous_or_no_date_is_not_read(cell):
    assert dates.read(cell, "unstated") is None


@given(st.datetimes(datetime(1969, 1, 1), datetime(2068, 1, 1)))
def test_a_date_reads_back_in_the_order_that_it_was_written_in(moment):
    moment = moment.replace(microsecond=0)
    assert dates.read(f"{moment:%d/%m/%y %H:%M:%S}", "day first") == moment
    assert dates.read(f"{moment:%m/%d/%Y %I:%M:%S %p}", "month first") == moment


@pytest.mark.parametrize(
    ("proof", "kind"), [("31/12/2024", "date_day_first"), ("12/31/2024", "date_month_first")]
)
@pytest.mark.parametrize("kinds", [{}, {"sent": "date"}])
def test_one_date_that_shows_the_order_settles_it_and_no_cell_changes(proof, kind, kinds):
    loaded = load(column_of("03/04/2024", proof), kinds=kinds)
    assert loaded.kinds["sent"] == kind
    assert [row.cells[1] for row in loaded.rows] == ["03/04/2024", proof]


def test_an_order_that_nothing_shows_is_asked_for():
    content = column_of("03/04/2024", "05/04/2024")
    question = "“03/04/2024” could be 3 April 2024 or 4 March 2024"
    assert load(content).kinds["sent"] == "ignore"
    assert question in load(content).notes
    with pytest.raises(Refusal, match=question):
        load(content, kinds={"sent": "date"})
    assert load(content, kinds={"sent": "date_day_first"}).notes == ""


def test_appending_dates_in_the_other_order_is_warned_of():
    expected = (Column("text", "text"), Column("sent", "date_day_first"))
    assert "has dates with the month first" in load(column_of("12/31/2024"), expected=expected).notes


def test_a_table_gives_the_moments_of_its_first_date_column():
    columns = [Column("text", "text"), Column("sent", "date_month_first"), Column("closed", "date")]
    table = bayes.Table.from_rows(columns, [("a", "03/04/2024", "2025-01-01"), ("b", "soon"), ("c",)])
    assert table.moments().to_list() == [datetime(2024, 3, 4), None, None]
    assert table.take(slice(2, 3)).moments().to_list() == [None]
    assert bayes.Table.from_rows(columns[:1], [("a",)]).moments() is None


def test_a_datasets_column_becomes_a_date_only_with_its_order(team):
    rows = [("text", "sent", "label"), ("the same", "03/04/2024", "a"), ("the same", "05/04/2024", "a")]
    dataset = build.dataset(team, rows)
    with pytest.raises(Refusal, match="could be 3 April 2024 or 4 March 2024"):
        column_kinds.change(dataset, 1, "date", user=None)
    column_kinds.change(dataset, 1, "date_day_first", user=None)
    assert dataset.columns[1].is_date
    assert duplicates.copies(dataset).height == 2

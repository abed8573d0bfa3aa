"""A number is learnt as a number, and is shown and exported as it was written."""

import io
import json

import openpyxl
import pytest
from django.urls import reverse
from lxml import html

from classifier.models import Role
from classifier.services.data import column_kinds, examples, labels, undoing
from classifier.services.files import exports
from classifier.services.serving import file_predictions
from classifier.tabular.formula_escaping import unescape
from tests.services.serving.test_file_predictions import rows_of
from tests.services.serving.test_own_cells import opened
from tests.support import build
from tests.support.api import caller
from tests.support.commands import command
from tests.support.datasets import example, last_change

WRITTEN = ["10%", "£1,234.50", "N/A", "(7)", "+5", "007", "1.5", None]
READ = ["0.10", "1234.50", None, "-7", "5", "7", "1.5", None]
KINDS = {"note": "text", "share": "number"}


@pytest.fixture
def shares(team):
    rows = [("good" if place % 2 else "bad", cell) for place, cell in enumerate(WRITTEN)]
    table = [("label", "share", "note"), *((word, cell, f"a {word} one") for word, cell in rows)]
    return build.dataset(team, table, "shares", kinds=KINDS)


def exported(dataset, format):
    file = io.BytesIO()
    exports.write(dataset, format, file)
    return file.getvalue()


def exported_shares(dataset, format="csv"):
    cells = [row[0] for row in opened(format, exported(dataset, format))]
    return [None if cell is None else unescape(str(cell)) for cell in cells]


def read_shares(dataset):
    return [example(dataset, number + 1).cells[0] for number in range(len(WRITTEN))]


@pytest.mark.parametrize("format", exports.FORMATS)
def test_a_number_column_is_exported_as_it_was_written(shares, format):
    assert exported_shares(shares, format) == WRITTEN
    assert read_shares(shares) == READ


def test_a_plain_number_is_a_number_in_a_file_and_any_other_spelling_is_text(team):
    table = b"share;label\n1.234;a\n1,5;b\n12;a\n"
    dataset = build.dataset(team, table, decimal=",", kinds={"share": "number"})
    sheet = openpyxl.load_workbook(io.BytesIO(exported(dataset, "xlsx"))).active
    assert [cell.value for cell in sheet["A"][1:]] == ["1.234", "1,5", 12]
    lines = exported(dataset, "jsonl").splitlines()
    assert [json.loads(line)["share"] for line in lines] == ["1.234", "1,5", 12]


def test_plain_numbers_can_be_asked_for(shares, signed_in):
    expected = [cell and float(cell) for cell in READ]
    printed = command("export_dataset", "shares", "--team", "support", "--format", "jsonl", "--plain-numbers")
    assert [json.loads(line)["share"] for line in printed.splitlines()] == expected
    asked = {"format": "jsonl", "plain_numbers": "on"}
    assert signed_in("viewer").post(reverse("export", args=[shares.pk]), asked).getvalue().decode() == printed
    with build.finished(exports.start(shares, "jsonl", user=None, plain_numbers=True)).output.open() as file:
        assert file.read().decode() == printed


def test_spellings_outlast_relabelling_renaming_editing_and_undoing(shares):
    examples.relabel(example(shares, 1), "odd", user=None)
    labels.rename(shares, ["good"], "fine", user=None)
    examples.edit(example(shares, 2), ["1234.50", "edited"], "fine", user=None)
    examples.delete(example(shares, 3), user=None)
    undoing.undo(last_change(shares), user=None)
    assert exported_shares(shares) == WRITTEN


def test_a_column_that_stops_being_a_number_gets_its_spellings_back(shares):
    column_kinds.change(shares, 0, "category", user=None)
    assert read_shares(shares) == WRITTEN
    column_kinds.change(shares, 0, "number", user=None)
    assert (read_shares(shares), exported_shares(shares)) == (READ, WRITTEN)


def test_the_table_shows_and_finds_what_was_written_and_the_form_keeps_it(shares, signed_in):
    editor = signed_in("editor")
    found = html.fromstring(editor.get(reverse("examples", args=[shares.pk]), {"q": "£1,234"}).text)
    assert found.xpath("//td[@class='as-number']/text()") == ["£1,234.50"]

    def save(number, **typed):
        address = reverse("example", args=[shares.pk, number])
        [form] = html.fromstring(editor.get(address).text).find_class("editing")
        editor.post(address, dict(form.form_values()) | typed)

    save(1, cell0="0.10")
    save(2, cell1="another note")
    save(3, cell0="")
    save(4, cell0="25%")
    editor.post(reverse("add_example", args=[shares.pk]), {"cell0": "£3", "cell1": "typed"})
    assert exported_shares(shares) == ["0.10", "£1,234.50", None, "25%", *WRITTEN[4:], "£3"]
    assert example(shares, 4).cells[0] == "0.25"


def test_a_program_is_given_the_number_and_the_export_what_it_sent(shares):
    call = caller(shares.team, Role.EDITOR)
    added = call("post", "/datasets/shares/examples", {"items": [{"fields": {"share": "50%"}}]})
    assert added.json()["examples"][0]["fields"]["share"] == "0.50"
    assert exported_shares(shares)[-1] == "50%"


def test_classifying_the_unlabelled_gives_them_back_as_written(shares):
    model = build.model(shares)
    examples.relabel(example(shares, 1), None, user=None)
    job = file_predictions.start_on_dataset(model, with_labelled=False, format="csv", user=None)
    assert rows_of(job)[1][0] == "10%"

import json

import openpyxl
import pytest

from classifier.errors import Refusal
from classifier.models import Dataset, Example
from classifier.services.data import examples
from classifier.services.files import exports
from tests import public_data
from tests.support import build
from tests.support.commands import command, command_json
from tests.tabular.files import FIXTURES
from tests.tabular.questions import surveys
from tests.tabular.test_known_files import cases

pytestmark = pytest.mark.django_db

AWKWARD = [
    ("text", "code", "size", "label"),
    ("=) thanks", "007", "1.5", "NA"),
    ('two\nlines, "quoted"', "-", "-3", "007"),
    ("'=already escaped", "@home", "", "=SUM(A1)"),
    ("مرحبا 😀", "", "12345678.125", ""),
    ("  spaces around  ", "+44", "0", "1.10"),
]


def exported(name, *flags):
    printed = command("export_dataset", name, "--format", "jsonl", *flags)
    return [json.loads(line) for line in printed.splitlines()]


@pytest.mark.parametrize("case", cases("rows"))
def test_an_awkward_file_comes_out_as_its_rows(case):
    command("import_dataset", FIXTURES / "inputs" / case["file"], "--name", "d", *case["args"])
    assert [list(row.values()) for row in exported("d")] == case["rows"]


def test_plain_numbers_are_exported_as_they_were_read():
    command("import_dataset", FIXTURES / "inputs" / "decimal-comma.csv", "--name", "d")
    assert [row["weight"] for row in exported("d", "--plain-numbers")] == [1.5, 2.25, None, 10]


@pytest.mark.parametrize("case", cases("refused_naming"))
def test_an_unusable_file_is_refused_and_leaves_no_dataset(case):
    with pytest.raises(Refusal, match=case["refused_naming"]):
        command("import_dataset", FIXTURES / "inputs" / case["file"], "--name", "d", *case["args"])
    assert not Dataset.objects.exists()


@pytest.mark.parametrize(
    ("file", "size"),
    [("SMSSpamCollection", 5574), ("penguins.csv", 344), ("iris.arff", 150), ("banking77-test.csv", 3080)],
)
def test_a_published_file_imports_whole(file, size):
    report = command_json("import_dataset", public_data.path(f"as-published/{file}"), "--name", "d")
    assert (report["imported"], report["skipped"], len(exported("d"))) == (size, 0, size)


@pytest.mark.parametrize("format", exports.FORMATS)
def test_an_export_imports_again_as_the_same_rows(team, tmp_path, format):
    build.dataset(team, AWKWARD, "first", kinds={"text": "text", "code": "category", "size": "number"})
    path = tmp_path / f"out.{format}"
    assert command_json("export_dataset", "first", "--output", path)["format"] == format
    command("import_dataset", path, "--name", "second")
    assert exported("second") == exported("first")
    assert exported("first")[0] == {"text": "=) thanks", "code": "007", "size": 1.5, "label": "NA"}


def test_text_is_no_formula_in_a_spreadsheet(team, tmp_path):
    build.dataset(team, AWKWARD)
    command("export_dataset", "movies", "--output", tmp_path / "out.xlsx")
    cell = openpyxl.load_workbook(tmp_path / "out.xlsx").active["A2"]
    assert (cell.value, cell.data_type) == ("=) thanks", "s")
    assert command("export_dataset", "movies").splitlines()[1].startswith("'=) thanks,")


def test_a_column_gained_later_is_null_in_earlier_examples(movies, team):
    build.dataset(team, [("note", "label", "text"), ("new", "Positive", "fine")])
    first, *_, last = exported("movies")
    assert list(first.items()) == [("text", "a great movie"), ("note", None), ("label", "Positive")]
    assert last == {"text": "fine", "note": "new", "label": "Positive"}


def test_a_refused_export_leaves_the_earlier_file_alone(movies, tmp_path):
    examples.add(movies, [(["x" * 40_000], "Positive")], user=None)
    path = tmp_path / "out.xlsx"
    path.write_text("earlier")
    with pytest.raises(Refusal, match="Choose CSV"):
        command("export_dataset", "movies", "--output", path)
    assert path.read_text() == "earlier"


def test_changes_made_during_an_export_are_not_in_it(movies, tmp_path, monkeypatch):
    monkeypatch.setattr(exports, "BATCH", 1)
    before = command("export_dataset", "movies")

    def meddle(step, share):
        examples.delete(Example.objects.live(movies).latest("number"), user=None)
        examples.add(Dataset.objects.get(), [(["late"], None)], user=None)

    with (tmp_path / "out").open("wb") as file:
        exports.write(movies, "csv", file, meddle)
    assert (tmp_path / "out").read_bytes().decode() == before


def test_more_examples_than_a_sheet_holds_are_refused_before_any_is_written(movies):
    movies.size = 1_048_576
    with pytest.raises(Refusal, match="at most 1,048,575"):
        exports.start(movies, "xlsx", user=None)


def test_the_command_reports_what_only_the_end_of_a_file_shows(tmp_path):
    file = tmp_path / "long.csv"
    file.write_text("text,n,label\n" + "good film,1,a\nbad film,1,b\n" * 1100 + "late one,1,A\nTotal,2201,\n")
    assert command_json("import_dataset", file, "--name", "d")["notes"] == [
        "Line 2203 was passed over as a row of totals.",
        "These labels differ only in case or spacing: “A”, “a”.",
    ]


def test_skipped_rows_never_overwrite_the_imported_file(tmp_path):
    file = tmp_path / "rows.csv"
    file.write_text("text,label\ngood film,a\nso,many,cells\nbad film,b\n")
    with pytest.raises(Refusal, match="would overwrite"):
        command("import_dataset", file, "--name", "d", "--skip-bad-rows", file)


@pytest.mark.parametrize(
    ("rows", "flags"),
    [
        (surveys.listed(), ["--label", "Sentiment", "--several", "themes"]),
        (surveys.ticked(), ["--label", "Sentiment", "--ticks", "Themes", "Price", "Returns"]),
    ],
)
def test_flags_name_several_questions(rows, flags, tmp_path):
    (tmp_path / "survey.csv").write_bytes(build.as_csv(rows))
    said = command_json(
        "import_dataset", tmp_path / "survey.csv", "--name", "d", *flags, "--blank", "unanswered"
    )
    summary = [
        (each["name"], each["several"], len(each["labels"]), each["unanswered"]) for each in said["questions"]
    ]
    assert summary == [("Sentiment", False, 3, 0), ("Themes", True, 6, 1)]
    assert [row["Themes (several labels)"] for row in exported("d")[:3]] == [
        ["Price", "Staff"],
        ["Delivery"],
        None,
    ]

import csv
import io
import json

import openpyxl
import pytest

from classifier import tabular
from classifier.errors import Refusal
from classifier.models import Upload
from classifier.services import cells
from classifier.services.background import jobs
from classifier.services.serving import classifying, file_predictions
from classifier.services.serving.whole_file import reading, row_problems
from tests.support import build, tickets
from tests.support.commands import command, command_json

ADDED = ["predicted_label", "probability", "status", "reasons", "problem"]
ORDERS = [
    ("id", "note", "channel", "amount", "label"),
    (1, "please refund me", "mail", "1.5", "refund"),
    (2, "refund my money", "web", "2.5", "refund"),
    (3, "where is my parcel", "web", "900.5", "delivery"),
    (4, "the parcel is late", "phone", "1100.5", "delivery"),
]
KINDS = {"id": "ignore", "note": "text", "channel": "category", "amount": "number"}


@pytest.fixture
def orders(team):
    return build.model(build.dataset(team, ORDERS, "orders", kinds=KINDS))


def start(model, rows, name="rows.csv", format="csv", **sources):
    upload = build.upload(model.team, rows, name)
    choices = tabular.Choices()
    return file_predictions.start(model, upload, choices=choices, sources=sources, format=format, user=None)


def rows_of(job, separator=","):
    with build.finished(job).output.open() as file:
        if job.output_name.endswith(".xlsx"):
            return list(openpyxl.load_workbook(io.BytesIO(file.read())).active.values)
        return list(csv.reader(io.StringIO(file.read().decode("utf-8-sig"), newline=""), delimiter=separator))


def test_rows_come_back_in_order_with_their_answers(movie_model):
    rows = rows_of(
        start(movie_model, [("id", "Text "), ("007", "very good movie"), ("2", "pathetic,\nfilm")])
    )
    assert rows[0] == ["id", "Text ", *ADDED]
    assert [row[:3] for row in rows[1:]] == [
        ["007", "very good movie", "Positive"],
        ["2", "pathetic,\nfilm", "Negative"],
    ]
    assert float(rows[1][3]) == pytest.approx(2 / 3)
    assert rows[1][4:] == ["ok", "good", ""]
    assert not Upload.objects.exists()


def test_blank_and_unreadable_cells_are_flagged_and_the_rest_are_classified(orders):
    file = (
        b"id,note,channel,amount\n1,refund,mail,2\n2,,mail,2\n3,my parcel,web,lots\n4,late\n5,late,web,999\n"
    )
    job = start(orders, file)
    rows = rows_of(job)[1:]
    assert [row[0] for row in rows] == list("12345")
    assert [row[-1] for row in rows] == [
        "",
        "blank: note",
        "in column “amount”, “lots” is not a number",
        "it has only 2 of the 4 cells; add the rest, even if they are empty",
        "",
    ]
    assert [row[4] for row in rows[:4]] == ["refund", "refund", "delivery", "delivery"]
    assert rows[2][3] == "lots"
    assert job.result == {"rows": 5, "statuses": {"ok": 5}, "flagged": 3, "warnings": []}


def test_added_columns_never_take_a_name_of_the_file(movie_model):
    once = rows_of(start(movie_model, [("text", "Status"), ("good", "open")]))
    twice = rows_of(start(movie_model, once))
    assert once[0][2:] == ["predicted_label", "probability", "status_2", "reasons", "problem"]
    assert twice[0][7:] == ["predicted_label_2", "probability_2", "status_3", "reasons_2", "problem_2"]
    assert twice[1][:7] == once[1]


def test_columns_are_matched_by_choice_and_read_with_the_files_decimal_mark(orders):
    file = b"Betrag;Nachricht;id\n1.000,5;my;1\n2,0;my;2\n"
    rows = rows_of(start(orders, file, note="nachricht", amount="Betrag", channel=None), ";")
    assert [row[:4] for row in rows[1:]] == [["1.000,5", "my", "1", "delivery"], ["2,0", "my", "2", "refund"]]


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("other-name.csv", b"ticket,message\n17,a great movie\n18,a pathetic film\n"),
        ("no-header.txt", b"a great movie\na pathetic film\n"),
        ("wide-no-header.csv", b"1,a great movie,2020-01-01\n2,a pathetic film,2020-01-02\n"),
        ("lines.jsonl", b'{"text": "a great movie", "n": 1}\n{"text": "a pathetic film"}\n'),
        ("fast.txt", b"__label__x a great movie\n__label__y a pathetic film\n"),
    ],
)
def test_the_text_is_found_without_help(movie_model, name, file):
    assert [row[-5] for row in rows_of(start(movie_model, file, name))[1:]] == ["Positive", "Negative"]


def test_a_column_with_no_counterpart_is_named(orders):
    with pytest.raises(Refusal, match="no column for “channel”, “amount”"):
        start(orders, [("note", "other"), ("refund", "x")])


def test_a_workbook_keeps_its_numbers_and_its_text(movie_model):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in [("Reviews of May",), ("id", "zip", "text"), (1, "01234", "good"), (2, "00001", "+pathetic")]:
        book.active.append(row)
    book.save(file)
    rows = rows_of(start(movie_model, file.getvalue(), "may.xlsx", "xlsx"))
    assert rows[0][0] == "Reviews of May"
    assert rows[2][:5] == (1, "01234", "good", "Positive", pytest.approx(2 / 3))
    assert rows[3][:4] == (2, "00001", "+pathetic", "Negative")


@pytest.mark.parametrize("held", [0, 1000])
def test_many_batches_give_the_answers_of_single_rows(orders, monkeypatch, held):
    monkeypatch.setattr(tabular.reading, "BATCH_ROWS", 3)
    monkeypatch.setattr(reading, "BATCH_ROWS", 5)
    monkeypatch.setattr(classifying, "MANY_ROWS", 1)
    monkeypatch.setattr(classifying, "WORDS_PER_READ", 4)
    monkeypatch.setattr(classifying, "MOST_WORDS_HELD", held)
    given = [(["my refund", "late zebra"][n % 2], ["web", "fax", "mail"][n % 3], str(n)) for n in range(20)]
    rows = rows_of(start(orders, [("note", "channel", "amount"), *given]))[1:]
    assert [tuple(row[:3]) for row in rows] == given
    for row in rows:
        typed = cells.from_fields(orders.live.model.columns, dict(zip(ORDERS[0][1:4], row, strict=False)))
        answer = classifying.answer(orders, typed, explain=False)
        assert (row[3], float(row[4])) == (answer["label"], pytest.approx(answer["probabilities"][row[3]]))


def test_a_job_keeps_to_the_version_that_was_live_when_it_started(movie_model, movies):
    job = start(movie_model, [("text",), ("good",)])
    job.state = "failed"
    job.save()
    build.model(movies, alpha=5)
    jobs.retry(job)
    assert float(rows_of(job)[1][2]) == pytest.approx(2 / 3)


@pytest.mark.parametrize("with_labelled", [True, False])
def test_a_datasets_unlabelled_examples_get_predictions(movie_model, team, with_labelled):
    build.dataset(team, [("text", "source", "label"), ("good", "web", ""), ("", "mail", "")])
    movie_model.dataset.refresh_from_db()
    job = file_predictions.start_on_dataset(movie_model, with_labelled=with_labelled, format="csv", user=None)
    header, *rows = rows_of(job)
    assert header == ["text", "source", "label", *ADDED]
    assert rows[:-2] == [[text, "", label, *[""] * 5] for text, label in build.MOVIES[1:] if with_labelled]
    assert (rows[-2][:4], rows[-1][-1]) == (["good", "web", "", "Positive"], "blank: text")


def test_a_blank_in_a_column_that_the_model_leaves_out_is_no_problem(team):
    waiting = [(5, "refund me", "", "2", ""), (6, "my parcel", "web", "", "")]
    model = build.model(build.dataset(team, [*ORDERS, *waiting], "orders", kinds=KINDS), left_out=[2])
    job = file_predictions.start_on_dataset(model, with_labelled=False, format="csv", user=None)
    assert [row[-1] for row in rows_of(job)[1:]] == ["", "blank: amount"]


def test_the_command_writes_to_a_file_or_to_standard_output(movie_model, tmp_path, capfd):
    file, output = tmp_path / "in.csv", tmp_path / "out.xlsx"
    file.write_text("title,body\nfirst one,good\n")
    with pytest.raises(Refusal, match="--column COLUMN=SOURCE"):
        command("classify", "movies", "--file", file)
    with pytest.raises(Refusal, match="overwrite"):
        command("classify", "movies", "--file", file, "--output", file)
    summary = command_json("classify", "movies", "--file", file, "--column", "text=body", "--output", output)
    assert (summary["rows"], summary["columns"]) == (1, {"text": "body"})
    assert openpyxl.load_workbook(output).active["C2"].value == "Positive"
    command("classify", "movies", "--file", file, "--column", "text=body", "--json")
    assert json.loads(capfd.readouterr().out)["predicted_label"] == "Positive"
    assert not Upload.objects.exists()


def test_a_list_of_messages_is_not_cut_at_its_commas(movie_model):
    lines = ["a great film, really", "so very long, and pathetic", "see this movie, good"]
    rows = rows_of(start(movie_model, "\n".join(lines).encode()))
    assert [tuple(row[:2]) for row in rows[1:]] == list(
        zip(lines, ["Positive", "Negative", "Positive"], strict=True)
    )


def test_the_readers_warnings_reach_whoever_classifies_or_evaluates_a_file(movie_model, tmp_path):
    book, file = openpyxl.Workbook(), tmp_path / "months.xlsx"
    for sheet in (book.active, book.create_sheet("Feb")):
        for row in build.MOVIES:
            sheet.append(row)
    book.save(file)
    assert "not “Feb”" in command("classify", "movies", "--file", file, "--output", tmp_path / "out.csv")
    assert "not “Feb”" in command("evaluate", "movies", "--file", file)


def test_true_is_one_value_however_a_program_spells_it(team):
    paid = [("paid", "label"), *[("TRUE", "keep"), ("FALSE", "chase")] * 3]
    model = build.model(build.dataset(team, paid, "paid"))
    rows = rows_of(start(model, [("paid",), ("true",), ("True",), ("False",)]))
    assert [row[1] for row in rows[1:]] == ["keep", "keep", "chase"]
    assert classifying.answer(model, ["True"], explain=False)["probabilities"]["keep"] == pytest.approx(4 / 5)


@pytest.mark.parametrize("name", ["out.ods", "out.XLS"])
def test_an_output_named_as_a_format_that_is_not_written_is_refused(movie_model, tmp_path, name):
    (tmp_path / "new.csv").write_text("text\ngood\n")
    with pytest.raises(Refusal, match=r"with \.csv, \.tsv, \.xlsx or \.jsonl"):
        command("classify", "movies", "--file", tmp_path / "new.csv", "--output", tmp_path / name)
    with pytest.raises(Refusal, match=r"with \.csv, \.xlsx or \.jsonl"):
        command("export_dataset", "movies", "--output", tmp_path / name)


def test_a_dataset_is_not_exported_under_the_name_of_a_tab_separated_file(movie_model, tmp_path):
    with pytest.raises(Refusal, match=r"\.csv, \.xlsx or \.jsonl"):
        command("export_dataset", "movies", "--output", tmp_path / "out.tsv")


@pytest.mark.parametrize("name", ["out.tsv", "out.TSV"])
def test_the_command_gives_a_tab_separated_file_back_with_its_tabs_and_decimal_mark(
    movie_model, tmp_path, name
):
    (tmp_path / "new.tsv").write_text("text\tsum\ngood\t-1,5\n")
    command("classify", "movies", "--file", tmp_path / "new.tsv", "--output", tmp_path / name)
    assert (tmp_path / name).read_text().splitlines()[1].startswith("good\t-1,5\tPositive\t0,66")


def test_unfamiliar_rows_are_marked_and_many_of_them_suggest_a_label(team):
    model = build.model(build.dataset(team, tickets.rows(), "tickets"))
    odd = [(f"invoice for {number} zebra crossings",) for number in range(5)]
    job = start(model, [("text",), ("courier late parcel",), *odd])
    assert [row[-1] for row in rows_of(job)[1:]] == ["", *[row_problems.UNFAMILIAR] * 5]
    assert "marks 5 as unlike the training examples" in job.message
    assert "Other or Spam" in job.message

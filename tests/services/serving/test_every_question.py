import io
import json

import openpyxl
import pytest

from classifier import bayes, tabular
from classifier.models import Job, Origin, Stage
from classifier.services.background import shards
from classifier.services.data import column_edits, examples, labels
from classifier.services.data.questions import questions
from classifier.services.files import imports
from classifier.services.serving import file_predictions
from classifier.services.serving.whole_file import reading
from classifier.tabular.guess import predictions
from tests.services.serving.test_file_predictions import rows_of
from tests.support import build, projects
from tests.support.commands import command, command_json

NEW = [
    ("id", "text"),
    ("007", "awful the price and the bill the staff and nurse reply immediately"),
    ("2", "lovely no hurry"),
    ("3", "zebra"),
]
TICKS = ["Themes: Price", "Themes: Staff", "Themes: Waiting"]


@pytest.fixture
def survey(team):
    return projects.survey(team)


@pytest.fixture
def model(survey):
    """The model of Sentiment. Themes has one too, and Urgency has none."""
    projects.trained(survey, "Themes")
    return projects.trained(survey, "Sentiment")


def start(model, rows=NEW, name="rows.csv", format="csv"):
    upload = build.upload(model.team, rows, name)
    return file_predictions.start(
        model, upload, choices=tabular.Choices(), sources={}, format=format, user=None, all_questions=True
    )


def fill_in(model, *, with_labelled=True, format="csv"):
    return file_predictions.start_on_dataset(
        model, with_labelled=with_labelled, format=format, user=None, all_questions=True
    )


def records(job):
    header, *rows = rows_of(job)
    return [dict(zip(header, row, strict=True)) for row in rows]


def content(job):
    with build.finished(job).output.open() as file:
        return file.read()


def picked(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def test_one_file_has_every_answer_and_is_known_again_as_a_models(model, survey):
    job = start(model)
    rows = records(job)
    details = ["predicted", "confidence", "status", "reasons"]
    named = [f"{question} ({detail})" for question in ("Sentiment", "Themes") for detail in details]
    assert list(rows[0]) == ["id", "text", *named, "Problems in the row", *TICKS]
    assert picked(rows, "id", "Sentiment (predicted)", "Themes (predicted)", "Themes (status)", *TICKS) == [
        ("007", "Bad", "Price; Staff", "ok", "1", "1", "0"),
        ("2", "Good", "(none)", "ok", "0", "0", "0"),
        ("3", "", "", "no_evidence", "", "", ""),
    ]
    themes = job.result["questions"][1]
    assert (themes["by_model"], themes["to_check"]) == (3, 1)
    assert picked(themes["labels"], "label", "rows") == [
        ("Price", 1),
        ("Staff", 1),
        ("Waiting", 0),
        (None, 1),
    ]
    assert job.result["warnings"] == ["“Urgency” was not answered, because it had no trained model."]

    for dataset in (None, survey):
        layout = imports.preview(build.upload(model.team, content(job)), tabular.Choices(), dataset)
        assert layout.questions == ()
        assert {column.kind for column in layout.columns[2:]} == {"ignore"}
        assert "a model's own answers" in layout.warnings[0]


def test_added_columns_take_no_name_of_the_file_nor_of_each_other():
    own = ["themes: price", "Problems in the row", "Sales (predicted)"]
    asked = [
        predictions.Answered("Themes", True, ["Price", "price"]),
        predictions.Answered("Themes 2", False),
    ]
    added = [column.name for column in predictions.for_questions(asked, own, filled_in=True)]
    assert (added[0], added[5]) == ("Themes 2 (filled in)", "Themes 2 2 (filled in)")
    assert added[-3:] == ["Problems in the row 2", "Themes 2: Price", "Themes 2: price 2"]
    assert predictions.added([*own, *added]) == list(range(3, 3 + len(added)))


def test_peoples_answers_stand_and_the_models_fill_the_gaps(model, survey):
    sentiment, themes, urgency = survey.shown_questions
    coded_in_part = [
        (["awful the wait and queue"], {sentiment: ["Good"], urgency: ["Normal"]}),
        (["lovely the price and the bill"], {themes: ["Parking"]}),
        (["lovely the staff and nurse"], {sentiment: ["Good"], themes: []}),
    ]
    examples.add(survey, coded_in_part, user=None, origin=Origin.IMPORTED)
    rows = records(fill_in(model, format="xlsx"))
    columns = [
        f"{name} ({each})" for name in ("Sentiment", "Themes") for each in ("filled in", "answered by")
    ]
    assert len(rows) == 27
    assert picked(rows[-3:], "Urgency", *columns, "Themes: Waiting", "Themes: Parking") == [
        ("Normal", "Good", "person", "Waiting", "model", 1, None),
        (None, "Good", "model", "Parking", "person", 0, 1),
        (None, "Good", "person", "(none)", "person", 0, 0),
    ]
    lacking = fill_in(model, with_labelled=False)
    assert [row["text"] for row in records(lacking)] == [cells[0] for cells, _ in coded_in_part[:2]]
    assert picked(lacking.result["questions"], "by_people", "by_model") == [(1, 1), (1, 1)]
    again = imports.preview(build.upload(model.team, content(lacking)), tabular.Choices(), survey)
    assert [question.name for question in again.questions] == ["Urgency"]
    assert any("a model's own answers" in warning for warning in again.warnings)


def test_a_job_goes_on_without_what_has_gone_and_under_new_names(model, survey):
    urgency_model = projects.trained(survey, "Urgency")
    sentiment, themes, _ = survey.shown_questions
    job = start(model)
    questions.rename(sentiment, "Mood", user=None)
    questions.remove(themes, user=None)
    urgency_model.stage = Stage.DELETING
    urgency_model.save()
    assert [name for name in records(job)[0] if "predicted" in name] == ["Mood (predicted)"]
    removed, deleted = job.result["warnings"]
    assert "“Themes” was not answered, because it was removed" in removed
    assert "“Urgency” was not answered, because version 1 of its model was deleted" in deleted


@pytest.mark.slow
def test_a_model_that_goes_while_it_answers_fails_the_job(model, survey, monkeypatch):
    themes_model = questions.main_model(questions.named(survey, "Themes"))
    predict = bayes.predict

    def prune_and_predict(*args, **options):
        themes_model.versions.update(pruned=True)
        return predict(*args, **options)

    monkeypatch.setattr(bayes, "predict", prune_and_predict)
    job = start(model)
    build.run_jobs()
    job.refresh_from_db()
    assert (job.state, bool(job.output)) == (Job.State.FAILED, False)
    assert "“Themes” was deleted or pruned" in job.message


@pytest.mark.slow
def test_a_workbook_is_copied_and_labels_stay_text(team):
    rows = [("text", "=Q (several labels)"), *[("cheap deal", "=1+1"), ("slow queue", "007; 1-2")] * 3]
    model = projects.trained(build.dataset(team, rows, "odd"), "=Q")
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in [("Comments of May",), ("id", "text"), (1, "cheap deal"), (2, "slow queue")]:
        book.active.append(row)
    book.create_sheet("Notes")["A1"] = "=1+2"
    book.save(file)
    copy = openpyxl.load_workbook(io.BytesIO(content(start(model, file.getvalue(), "may.xlsx", "xlsx"))))
    sheet = copy.active
    assert (sheet["A1"].value, copy["Notes"]["A1"].value) == ("Comments of May", "=1+2")
    assert [(cell.value, cell.data_type) for cell in sheet["C"][1:]] == [
        ("=Q (predicted)", "s"),
        ("=1+1", "s"),
        ("007; 1-2", "s"),
    ]
    assert {head.value: cell.value for head, cell in zip(sheet[2][7:], sheet[3][7:], strict=True)} == {
        "=Q: =1+1": 1,
        "=Q: 007": 0,
        "=Q: 1-2": 0,
    }
    header, row = rows_of(start(model, [("text",), ("cheap deal",)]))
    assert (header[1], row[1]) == ("'=Q (predicted)", "'=1+1")


@pytest.mark.slow
def test_models_read_their_own_columns_under_any_name(team):
    rows = [
        ("note", "amount", "Topic (one label)", "Size (one label)"),
        *[("refund me", "1.5", "refund", "small"), ("late parcel", "900.5", "delivery", "large")],
        *[("refund it", "950.5", "refund", "large"), ("lost parcel", "2.5", "delivery", "small")],
    ]
    dataset = build.dataset(team, rows, "orders", kinds={"note": "text", "amount": "number"})
    topic = projects.trained(dataset, "Topic", left_out=[1])
    column_edits.rename(dataset, 0, "message", user=None)
    projects.trained(dataset, "Size", left_out=[0])
    answered = records(start(topic, [("amount", "note"), ("920", "refund"), ("2", "")]))
    assert picked(answered, "Topic (predicted)", "Size (predicted)", "Problems in the row") == [
        ("refund", "large", ""),
        ("", "small", "blank: message"),
    ]


@pytest.mark.slow
def test_shards_give_the_file_and_the_totals_of_one_worker(model, survey, settings, monkeypatch):
    monkeypatch.setattr(tabular.reading, "CHUNK_ROWS", 2)
    monkeypatch.setattr(reading, "BATCH_ROWS", 8)
    examples.add(survey, [([text], {}) for _, text in NEW[1:]], user=None, origin=Origin.IMPORTED)

    def both():
        rows = [NEW[0], *NEW[1:] * 20]
        return [build.finished(job) for job in (start(model, rows, format="jsonl"), fill_in(model))]

    alone = both()
    settings.SHARD_EXAMPLES = 2
    monkeypatch.setattr(shards, "are_possible", lambda attempt: True)
    monkeypatch.setattr(shards, "split", lambda *args, split=shards.split: (splits.append(1), split(*args)))
    splits = []
    shared = both()
    assert len(splits) == 2
    assert [(content(job), job.result) for job in shared] == [(content(job), job.result) for job in alone]
    lines = list(map(json.loads, content(shared[0]).splitlines()[:3]))
    assert picked(lines, "Themes (predicted)", "Themes: Price") == [
        (["Price", "Staff"], 1),
        ([], 0),
        (None, None),
    ]


def test_the_command_answers_several_labels_and_every_question(model, survey, tmp_path):
    themes = questions.main_model(questions.named(survey, "Themes")).name
    assert set(command("classify", themes, NEW[1][1]).splitlines()[0].split("; ")) == {"Price", "Staff"}
    assert command("classify", themes, NEW[2][1]).startswith("(no label applies)")
    found = command_json("classify", model.name, NEW[2][1], "--all-questions")
    assert (found["answers"]["Sentiment"]["label"], found["answers"]["Themes"]["labels"]) == ("Good", [])
    assert found["untrained"] == ["Urgency"]
    (tmp_path / "new.csv").write_bytes(build.as_csv(NEW))
    output = tmp_path / "out.csv"
    for flags, heading in [((), "predicted_label"), (["--all-questions"], "Sentiment (predicted)")]:
        command("classify", model.name, "--file", tmp_path / "new.csv", "--output", output, *flags)
        assert output.read_text().split(",")[2] == heading


@pytest.mark.slow
def test_labels_that_were_merged_since_the_training_share_one_column(model, survey):
    themes = questions.named(survey, "Themes")
    examples.add(survey, [([NEW[1][1]], {})], user=None, origin=Origin.IMPORTED)
    labels.rename(themes, ["Price"], "Staff", user=None)
    row = records(fill_in(model, with_labelled=False))[0]
    assert row["Themes (filled in)"] == "Staff"
    assert {name: cell for name, cell in row.items() if name.startswith("Themes: ")} == {
        "Themes: Staff": "1",
        "Themes: Waiting": "0",
    }

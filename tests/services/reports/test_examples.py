from datetime import date

import pytest

from classifier.errors import Refusal
from classifier.models import Example, Job, KeptReport, Origin
from classifier.services.data import examples, labels
from classifier.services.data.questions import questions
from classifier.services.operations.erasure import erasing
from classifier.services.operations.erasure.phrases import Phrase
from classifier.services.predictions import predicting
from classifier.services.reports import reports, sentences, subjects
from classifier.services.reports.choices import Choices
from classifier.services.reports.sources import base
from tests.services.reports import visits
from tests.services.reports.visits import report_of, shares_in
from tests.support import build, projects


def survey_with_a_pile(team):
    dataset = projects.survey(team)
    pile = ["lovely lovely the price and the bill"] * 2 + ["awful awful the wait and queue"] * 2
    examples.add(dataset, [([text], None) for text in pile], user=None)
    return dataset


def label(dataset, numbers, origin, name=None):
    for example in Example.objects.live(dataset).filter(number__in=numbers):
        truth = "Good" if "lovely" in example.cells[0] else "Bad"
        examples.relabel(example, name or truth, user=None, origin=origin)


def test_labelled_examples_need_no_model_and_are_counted_exactly(team):
    dataset = visits.labelled(team)
    report = report_of(dataset, ["when", "site"], period="month")
    found = shares_in(report)
    assert [found["2026-02", "Bad"][name] for name in ("share", "low", "high", "texts")] == pytest.approx(
        [0.8, 0.8, 0.8, 30]
    )
    assert found[visits.NORTH, "Bad"]["share"] == pytest.approx(0.1)
    assert (found["(no date)", "Bad"]["texts"], found["(blank)", "Bad"]["too_small"]) == (2, True)
    assert sentences.findings(report)[:2] == [
        "Of 62 examples, the shares are “Good” 55% and “Bad” 45%.",
        "“Bad” rose from 10% (Jan 2026) to 80% (Feb 2026).",
    ]
    february = report_of(dataset, since=date(2026, 2, 1))
    assert (february.whole.texts, february.undated) == (30, 2)
    assert sentences.basis(report_of(dataset, since=date(2030, 1, 1))) == "There is no example to count."
    with pytest.raises(Refusal, match="Choose from “site”, “when”"):
        report_of(dataset, ["text"])


@pytest.mark.slow
def test_stored_predictions_and_any_size_of_stretch_give_the_same_shares(team, monkeypatch):
    model = visits.model_with_a_pile(team)
    at_once = shares_in(report_of(model.dataset, ["site"]))
    build.finished(predicting.start(model.live, user=None))
    monkeypatch.setattr(base, "_MOST_ROWS", 25)
    monkeypatch.setattr(base, "predict", None)
    in_stretches = shares_in(report_of(model.dataset, ["site"]))
    north = at_once[visits.NORTH, "Bad"]
    assert north["low"] < 0.1 < north["high"]
    assert {key: row["share"] for key, row in in_stretches.items()} == pytest.approx(
        {key: row["share"] for key, row in at_once.items()}, abs=0.005
    )


@pytest.mark.slow
def test_only_peoples_labels_count_as_they_are_and_only_drawn_ones_are_checks(team):
    dataset = visits.model_with_a_pile(team).dataset
    before = report_of(dataset).whole
    label(dataset, range(13, 16), Origin.ACCEPTED, "Bad")
    label(dataset, range(18, 21), Origin.PREDICTED)
    assert report_of(dataset).whole.shares == before.shares
    label(dataset, [16], Origin.HARD)
    label(dataset, range(17, 74, 5), Origin.DRAWN)
    checked = report_of(dataset).whole
    assert (checked.labelled, checked.checks) == (12 + 1 + 12, 12)
    assert checked.shares[0].margin < before.shares[0].margin
    build.model(dataset)
    assert report_of(dataset).whole.checks == 12


def test_with_no_model_the_unlabelled_are_named_and_not_counted(team):
    dataset = survey_with_a_pile(team)
    themes = questions.named(dataset, "Themes").pk
    report = report_of(dataset, question=themes)
    assert (report.whole.texts, report.unanswered) == (24, 4)
    assert shares_in(report)["all", "Staff"]["share"] == pytest.approx(0.5)


def test_two_questions_are_crossed_either_way_round(team):
    dataset = survey_with_a_pile(team)
    themes = projects.trained(dataset, "Themes").question_id
    projects.trained(dataset, "Sentiment")
    within_themes = shares_in(report_of(dataset, ["Themes"]))
    assert {group for group, _ in within_themes} == {"Price", "Staff", "Waiting", "(no label)"}
    assert within_themes["Price", "Good"]["share"] > 0.5 > within_themes["Waiting", "Good"]["share"]
    within_moods = shares_in(report_of(dataset, ["Sentiment"], question=themes))
    assert within_moods["Good", "Price"]["share"] > within_moods["Bad", "Price"]["share"]


@pytest.mark.django_db(transaction=True)
@pytest.mark.slow
def test_a_long_report_is_a_job_whose_result_is_kept_until_anything_changes(team, monkeypatch):
    monkeypatch.setattr(base, "QUICK_TEXTS", 10)
    monkeypatch.setattr(reports, "JUST_COUNTED", reports.timedelta(0))
    dataset = visits.labelled(team)

    def obtain():
        return reports.obtain(subjects.find(Choices(dataset=dataset.pk, by=("c1",))), user=None)

    job = obtain()
    assert obtain() == job
    build.finished(job)
    assert obtain().report.as_json() == report_of(dataset, ["site"]).as_json()
    for change in (
        lambda: label(dataset, [1], Origin.TYPED, "Bad"),
        lambda: labels.rename(dataset, ["Bad"], "Poor", user=None),
    ):
        change()
        assert isinstance(obtain(), Job)
        build.run_jobs()
    assert shares_in(obtain().report)[visits.NORTH, "Poor"]["share"] == pytest.approx(4 / 30)
    build.finished(erasing.start(team, Phrase("North <b>"), user=None))
    assert not KeptReport.objects.exists()

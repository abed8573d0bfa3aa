"""A program that reads the release's calculation. It uses released names alone, so it passes on 0.1.0 too."""

import pytest
from classifier.web.calculations.factors import Factor, Factors, Section
from classifier.web.calculations.sheet import Sheet
from classifier.web.calculations.steps import Line, Operand
from django.http import QueryDict

from classifier.web.calculations import charts, subject, verdict
from classifier.web.calculations.question import QuestionForm
from tests.support import build


def form_for(model, query):
    return QuestionForm(subject.of_version(model.live), QueryDict(query))


def sheet_for(model, query):
    form = form_for(model, query)
    assert form.is_valid()
    return Sheet(form.subject, form.question(), form.takes_lines)


def written(factor):
    return f"{factor.before}{factor.count}{factor.after} = {factor.result}"


def test_the_verdict_and_the_words_are_as_they_were(movie_model):
    sheet = sheet_for(movie_model, "text=great+zebra")
    assert sheet.decided
    assert (sheet.verdict.winner.name, sheet.verdict.runner_up.name) == ("Positive", "Negative")
    assert [group.name for group in sheet.found] == ["great"]
    [(title, _, names, more)] = sheet.ignored
    assert (title, names, more) == ("Ignored", ["zebra"], 0)


def test_the_factors_are_strings(movie_model):
    sheet = sheet_for(movie_model, "text=great")
    factors = Factors(sheet.subject, sheet.calculation, sheet.shown, "fractions", False)
    [section] = factors.sections
    [entry] = section.entries
    assert [written(factor) for factor in entry.row.factors] == ["(1+1)/(6+8) = 1/7", "(0+1)/(6+8) = 1/14"]
    assert [factor.log for factor in entry.row.factors] == entry.written_logs == ["−1.946", "−2.639"]
    assert (entry.row.weight, entry.sorts, section.sample.result) == ("1", [], "1/7")
    assert (factors.rest, factors.written_rest) == (0, ["0.000", "0.000"])


def test_the_steps_are_lines_of_strings(movie_model):
    sheet = sheet_for(movie_model, "text=great")
    operands = [Operand("", "1/2", "prior"), Operand("×", "1/7", "great")]
    assert next(sheet.steps.products()) == Line(sheet.shown[0], operands, ["1/14", "0.07143"])
    assert [line.results for line in sheet.steps.priors()] == [["1/2"], ["1/2"]]
    assert [line.results for line in sheet.steps.sums()] == [["−2.639"], ["−3.332"]]
    assert sheet.steps.evidence().results == ["3/28"]
    assert [line.results for line in sheet.steps.posteriors()] == [["2/3"], ["1/3"]]
    assert sheet.steps.tiniest() == ""


def test_absent_words_are_listed(movies):
    sheet = sheet_for(build.model(movies, event_model="bernoulli"), "text=great")
    absent = dict(sheet.factors.entries[-1].absent)
    assert [written(factor) for [factor] in absent["pathetic"]] == ["(2+1)/(2+2) = 3/4", "(1+1)/(2+2) = 1/2"]


def test_a_tuned_sheet_adds_up_for_three_labels(team):
    topics = {"Cards": "lost card", "Refunds": "money back", "Delivery": "late parcel"}
    rows = [(f"{words} {'ab' * size}", label) for label, words in topics.items() for size in range(1, 41)]
    model = build.model(build.dataset(team, [("text", "label"), *rows]), preset="tuned")
    sheet = sheet_for(model, "text=my+lost+card")
    lines = list(sheet.steps.sums())
    assert (sheet.verdict.is_weighted, len(lines)) == (True, 3)
    for line in lines:
        terms = [float(f"{each.sign}{each.text}".replace("−", "-")) for each in line.operands]
        assert sum(terms) == pytest.approx(float(line.results[0].replace("−", "-")), abs=0.005)


def test_a_number_has_a_line_for_each_label(team):
    rows = [("size", "label"), ("1.5", "small"), ("3.5", "small"), ("7.5", "large"), ("9.5", "large")]
    model = build.model(build.dataset(team, rows, kinds={"size": "number"}))
    [measure] = sheet_for(model, "c0=2.5").factors.measures
    label, mean, _, factor, bell = measure.lines[0]
    assert (label.name, mean, bell.mean) == ("small", "2.5", 2.5)
    assert factor == measure.row.factors[0]


@pytest.mark.parametrize(("query", "worked"), [("", "great"), ("&whole=on", "great\nbad")])
def test_the_first_of_several_lines_is_worked(movie_model, query, worked):
    assert list(sheet_for(movie_model, f"text=great%0Abad{query}").cells) == [worked]


def test_the_form_has_its_fields(movie_model):
    form = form_for(movie_model, "text=great&whole=on")
    assert {field.label: field.value() for field in form.prior_fields()} == {"Negative": "2", "Positive": "2"}
    assert form["whole"].value() is True


def test_the_classes_take_their_arguments_in_order():
    assert Factor("1/7", "(", "1").count == "1"
    assert Section("category", None, []).entries == []
    assert charts.Bar("great", True, None, "2", 60, 40).width == 20
    assert verdict.Verdict("ok", "a", "b", [], "words", [], 0.5, True, False).threshold == 0.5

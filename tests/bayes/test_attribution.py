"""Each word has one figure, whoever asks for it, and little evidence gives little confidence."""

import functools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from classifier import bayes
from classifier.bayes import counts, extractors, leave_one_out
from classifier.bayes.tuned import short_texts, weights
from tests.bayes.cast import (
    MIXED,
    TEXT,
    ask,
    messages,
    mixed_cells,
    mixed_datasets,
    movies,
    options,
    textbook,
)

EVERYTHING = bayes.Recipe(pairs=True, presence=True, punctuation=True, ends=True, ngrams=(3, 5))
WORDS = ["refundaei", "crashioo", "quota", "word1", "word2", "word3", "word11", "zebra", "!", "?"]
tuned_cells = st.tuples(
    st.lists(st.sampled_from(WORDS), max_size=7).map(" ".join),
    st.none(),
    st.sampled_from([None, "free", "firm", "gold"]),
    st.sampled_from([None, "1", "21", "50.5"]),
)


@functools.cache
def weighted(event_model, presence=True, binned=False):
    """A Tuned model with every sort of feature, and its leave-one-out scores as they were fitted."""
    rows, labels = messages(150)
    rows = [[row[0] + "!?"[len(label) % 2], *row[1:]] for row, label in zip(rows, labels, strict=True)]
    table = bayes.Table.from_rows(MIXED, rows, labels)
    plan = counts.textbook_plan(tuple(MIXED), tuple(sorted(set(labels))), bayes.Settings())
    recipe = replace(EVERYTHING, presence=presence or event_model == "bernoulli")
    text = bayes.Reading(0, event_model, 0.3, recipe, damping=0.5)
    text = short_texts.with_short_text(text, extractors.extract(text, table.cells(0)))
    plan = replace(plan, readings=(text, *plan.readings[1:]))
    if binned:
        plan = replace(plan, readings=(*plan.readings, bayes.Reading(3, edges=(10.0, 40.0))), gaussians=())
    model, tallies = counts.build_model(counts.count(table, plan), plan)
    truth = counts.truth_of(table, plan)
    leaving = leave_one_out.leaving_counts(np.arange(len(table)), truth, len(plan.labels))
    inputs = counts.read_for(table, model, tallies)
    terms = [weights.terms_of(part, tallies, inputs, leaving, lambda: None) for part in model.parts.values()]
    objective = weights.Objective(terms, model.examples, truth, lambda: None)
    model, tallies = objective.fit_all(objective.fit_shared()).apply(model, tallies)
    return bayes.Trained(model, bayes.vocabulary.to_frame(tallies), None, [])


tuned_models = st.builds(weighted, st.sampled_from(bayes.EVENT_MODELS), st.booleans(), st.booleans())


def assert_one_figure(trained, inputs):
    table = bayes.Table.from_rows(MIXED, inputs)
    frame = bayes.predict(trained.model, table, trained.words, reasons=3, probabilities=True)
    for cells, row in zip(inputs, frame.iter_rows(named=True), strict=True):
        calculation = ask(trained, *cells)
        assert row["probabilities"] == pytest.approx(list(calculation.probabilities.values()), abs=1e-6)
        assert row["reasons"] == "; ".join(group.name for group in calculation.reasons())
        if calculation.is_decided:
            for rival in calculation.ranking[1:]:
                assert_agrees_against(calculation, rival)


def assert_agrees_against(calculation, rival):
    winner, other = calculation.working(calculation.label), calculation.working(rival)
    leads = {group: group.lead(winner.index, other.index) for group in calculation.groups}
    steps = calculation.contributions(rival)
    if other.log_score is not None:
        assert steps[-1].running == pytest.approx(winner.log_score - other.log_score, abs=1e-6)
        for step in steps[1:]:
            parts = [share * (winner.terms[i].log - other.terms[i].log) for i, share in step.group.shares]
            assert step.log_odds == pytest.approx(leads[step.group])
            assert step.log_odds == pytest.approx(sum(parts), abs=1e-6)
    flip = calculation.flip_against(rival)
    reasons = calculation.reasons(rival=rival)
    named = [*reasons, *calculation.rare_words_against(rival), *(flip.groups if flip else ())]
    assert all(leads[group] > 0 for group in named)
    assert all(group.sort != "word" or bayes.split(group.name) == [group.name] for group in reasons)


@given(mixed_datasets(), options, st.lists(mixed_cells, max_size=4))
def test_textbooks_reasons_warnings_and_steps_use_one_figure(dataset, options, inputs):
    assert_one_figure(textbook(MIXED, *dataset, **options), inputs)


@given(tuned_models, st.lists(tuned_cells, min_size=1, max_size=4))
def test_tuneds_reasons_warnings_and_steps_use_one_figure(trained, inputs):
    assert_one_figure(trained, inputs)


def test_a_file_and_a_calculation_give_a_pairs_words_and_never_the_pair():
    rows = [["not good film"], ["not good"], ["good film"], ["good"], ["fine film"]]
    trained = textbook(TEXT, rows, ["bad", "bad", "nice", "nice", "nice"], pairs=True)
    table = bayes.Table.from_rows(TEXT, [["not good film"]])
    assert bayes.predict(trained.model, table, trained.words, reasons=3)["reasons"][0] == "not; good"
    assert [group.name for group in ask(trained, "not good film").reasons()] == ["not", "good"]


@pytest.mark.parametrize("event_model", bayes.EVENT_MODELS)
def test_a_text_with_almost_nothing_known_stays_near_the_priors(event_model):
    trained = weighted(event_model)
    priors = np.array(trained.model.examples) / sum(trained.model.examples)
    nothing = ask(trained, "xqzt vbnk")
    assert list(nothing.probabilities.values()) == pytest.approx(priors)
    scraps = ask(trained, "xqzt vbnk wox")
    assert scraps.status == "ok"
    assert list(scraps.probabilities.values()) == pytest.approx(priors, abs=0.05)
    assert scraps.little_evidence == bayes.LittleEvidence(words=3, known=0)


@pytest.mark.parametrize("event_model", bayes.EVENT_MODELS)
def test_a_short_text_is_fitted_left_out_and_answered_alike(event_model):
    rows, labels = messages(40)
    rows = [[row[0][: 4 + 9 * (number % 5)]] for number, row in enumerate(rows)]
    table = bayes.Table.from_rows(TEXT, rows, labels)
    plan = counts.textbook_plan(tuple(TEXT), tuple(sorted(set(labels))), bayes.Settings())
    plan = replace(plan, readings=(bayes.Reading(0, event_model, 0.3, EVERYTHING, None, 0.5, 30.0),))
    model, tallies = counts.build_model(counts.count(table, plan), plan)
    truth = counts.truth_of(table, plan)
    leaving = leave_one_out.leaving_counts(np.arange(len(table)), truth, len(plan.labels))
    inputs = counts.read_for(table, model, tallies)
    terms = weights.terms_of(model.counted[0], tallies, inputs, leaving, lambda: None)
    objective = weights.Objective([terms], model.examples, truth, lambda: None)
    bias = np.array([1.0, -2.0, 0.5])
    fitted = objective._scores(np.concatenate([np.ones(len(terms.shared)), bias])) - objective.log_priors

    left_out, _ = leave_one_out.score_rows(replace(model, biases=tuple(bias)), tallies, inputs, leaving)
    for row in range(5):
        others = table.take(np.delete(np.arange(len(table)), row))
        refit, kept = counts.build_model(counts.count(others, plan), plan)
        lookup = bayes.lookup_in(bayes.vocabulary.to_frame(kept))
        # Tuned leaves an example's counts out, and keeps the priors.
        refit = replace(refit, biases=tuple(bias), examples=model.examples)
        calculation = bayes.calculate(refit, rows[row], lookup)
        scores = [calculation.working(label).log_score for label in model.labels]
        assert left_out[row] == pytest.approx(scores)
        assert np.ptp(scores - np.log(refit.examples) - fitted[row]) < 1e-3


def test_a_mostly_unknown_text_is_called_little_evidence_and_an_ordinary_one_is_not():
    assert ask(movies(), "a good film").little_evidence is None
    assert ask(movies(), "zebra").little_evidence is None
    assert ask(movies(), "das ist ein schlechter film").little_evidence == bayes.LittleEvidence(5, 1)
    assert ask(weighted("multinomial"), "wox", None, "firm").little_evidence is None

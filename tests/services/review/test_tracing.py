import random

import pytest

from classifier import bayes
from classifier.models import Version
from classifier.services.data import examples
from classifier.services.review import provenance, tracing
from tests.support import build, tickets

WORDS = ["good", "Good!", "bad", "très", "film", "the", "好吃", "isn’t", "ＧＯＯＤ"]
KINDS = {"text": "text", "plan": "category", "age": "number"}


def mixed_rows(size=24):
    chance = random.Random(2)
    return [("text", "plan", "age", "label")] + [
        (
            " ".join(chance.choices(WORDS, k=chance.randrange(5))),
            chance.choice(["free", " paid", "paid", ""]),
            chance.choice(["", "20", "31.5", "47"]),
            chance.choice(["yes", "no", "no", ""]),
        )
        for _ in range(size)
    ]


def everything(count):
    times, after = {}, 0
    while after is not None:
        batch = tracing.search(count, after, far=after % 2 == 1)
        assert times.keys().isdisjoint(batch.times)
        times, after = times | batch.times, batch.after
    return times


@pytest.fixture
def short_batches(monkeypatch):
    for name, value in {"SHORT_BATCH": 4, "LONG_BATCH": 9, "MOST_FOUND": 3}.items():
        monkeypatch.setattr(tracing, name, value)


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [{}, {"pairs": True, "stop_words": ["the"]}, {"presence": True}, {"event_model": "bernoulli"}],
    ids=["words", "pairs", "presence", "bernoulli"],
)
def test_the_examples_found_add_up_to_every_count_whatever_changed_since(team, short_batches, settings):
    dataset = build.dataset(team, mixed_rows(), kinds=KINDS, label="label")
    version = build.model(dataset, **settings).live
    tickets.relabel(dataset, 1, "maybe")
    examples.delete(tickets.live(dataset, 2), user=None)
    examples.add(dataset, [(["good film", "free", "1"], "yes")], user=None)

    features = list(version.word_counts.values_list("column", "word"))
    assert {column for column, _ in features} == {0, 1}
    for column, word in [*features, (2, ""), (None, "")]:
        stored = tracing.by_label(tracing.Count(version, column, word, None))
        assert sum(stored.values()) > 0
        for label, count in [*stored.items(), (None, sum(stored.values()))]:
            assert sum(everything(tracing.Count(version, column, word, label)).values()) == count, word


def test_the_examples_found_add_up_to_the_counts_of_every_sort_that_tuned_can_choose(team, monkeypatch):
    recipe = bayes.Recipe(pairs=True, punctuation=True, ends=True, ngrams=(3,))
    readings = (bayes.Reading(0, recipe=recipe), bayes.Reading(2, edges=(25.0, 40.0)))

    def plan(sample, labels, settings, *_):
        return bayes.Plan(settings, sample.columns, tuple(sorted(labels)), readings, ())

    monkeypatch.setattr("classifier.bayes.training.plan", plan)
    version = build.model(build.dataset(team, mixed_rows(), kinds=KINDS, label="label")).live
    rows = list(version.word_counts.all())
    assert {bayes.describe(version.model, row.column, row.word).sort for row in rows} >= {"n-gram", "bin"}
    for row in rows:
        assert sum(everything(tracing.Count(version, row.column, row.word, None)).values()) == row.total


def test_a_search_reads_a_bounded_batch_even_of_examples_added_later(movie_model, short_batches):
    examples.add(movie_model.dataset, [(["good"], "Positive")] * 30, user=None)
    batch = tracing.search(tracing.Count(movie_model.live, 0, "good", "Positive"))
    assert batch == tracing.Batch({2: 1}, after=6)


def test_long_texts_shorten_the_batch(team, short_batches):
    rows = [("text", "label"), *[("long " * 300, "a")] * 3, ("short", "b")]
    version = build.model(build.dataset(team, rows, label="label", kinds={"text": "text"})).live
    assert tracing.search(tracing.Count(version, 0, "long", "a")) == tracing.Batch({1: 300}, after=1)


@pytest.mark.parametrize(
    ("feature", "marked"),
    [
        ("good", ["GOOD", "ｇｏｏｄ"]),
        ("good film", ["GOOD, the film"]),
        ("~<goo", ["GOOD", "goodness", "ｇｏｏｄ"]),
        ("<start> good", ["GOOD"]),
        ("good <end>", ["ｇｏｏｄ"]),
    ],
)
def test_a_feature_is_located_in_the_text_as_it_was_typed(feature, marked):
    recipe = bayes.Recipe(pairs=True, ends=True, ngrams=(4,), stop_words=("the",))
    version = Version()
    part = bayes.Counted(bayes.Reading(0, recipe=recipe), 0, ())
    version.model = bayes.Model(bayes.Settings(), (), (), (), (part,), ())
    text = "GOOD, the film; goodness, so ｇｏｏｄ!"
    places = tracing.places(tracing.Count(version, 0, feature, None), text)
    assert [text[start:end] for start, end in places] == marked


def test_the_labeller_is_who_chose_the_label_and_not_who_mended_the_text(team, cast):
    dataset = build.dataset(team, user=cast.owner)
    relabelled = tickets.relabel(dataset, 1, "Negative", cast.labeller)
    examples.edit(relabelled, ["a grating movie"], "Negative", user=cast.editor)
    found = provenance.trace_examples(build.model(dataset).live, [1, 2, 99])
    assert {number: each.labelled.user for number, each in found.items()} == {1: cast.labeller, 2: cast.owner}
    assert not found[1].changed

import random

import pytest

from classifier import bayes
from classifier.errors import Refusal
from classifier.models import Classifier, Example, Job, Version, WordCount
from classifier.services.background import jobs, runner
from classifier.services.classifiers import training, versions
from classifier.services.data import batches, examples
from classifier.services.serving import classifying
from tests.support import build


def stored(version):
    return list(version.word_counts.order_by("column", "word").values_list("column", "word", "counts"))


def test_training_stores_a_row_for_each_word(movie_model):
    assert (movie_model.live.number, movie_model.live.size) == (1, 4)
    assert dict(movie_model.live.word_counts.values_list("word", "total")) == {
        **dict.fromkeys(["a", "very", "movie", "film"], 2),
        **dict.fromkeys(["great", "good", "pathetic", "disappointing"], 1),
    }


def test_the_newest_version_is_live_unless_an_older_one_was_chosen(movies, movie_model):
    first = movie_model.live
    assert build.model(movies, alpha=2).live.number == 2
    versions.make_live(first)
    model = build.model(movies)
    assert (model.last_number, model.live.number, model.pinned) == (3, 1, True)


def test_a_dataset_too_large_for_memory_gives_the_same_counts(team, monkeypatch):
    draw = random.Random(1)
    rows = [
        (" ".join(draw.choices("abcdefghij", k=5)), draw.random(), "xyz"[index % 3]) for index in range(300)
    ]
    dataset = build.dataset(
        team, [("text", "size", "label"), *rows], kinds={"text": "text", "size": "number"}
    )
    whole = build.model(dataset).live
    monkeypatch.setattr(batches, "capacity", lambda examples: 40)
    streamed = build.model(dataset).live
    assert stored(streamed) == stored(whole)
    answers = [classifying.calculate(each, ["a b", "0.3"]).probabilities for each in (whole, streamed)]
    assert answers[0] == answers[1]


def test_a_batch_is_sized_by_all_the_examples_and_not_by_the_first(team, monkeypatch):
    monkeypatch.setattr(batches, "SAMPLE_CHARACTERS", 100_000)
    short = [("hi", "ab"[n % 2]) for n in range(1_200)]
    long = [("word " * 2_000, "ab"[n % 2]) for n in range(100)]
    dataset = build.dataset(team, [("text", "label"), *short, *long], kinds={"text": "text"})
    assert batches.capacity(Example.objects.live(dataset)) == pytest.approx(130, abs=3)


def test_a_sample_is_even_over_labels_that_take_turns(team):
    dataset = build.dataset(team, [("text", "label"), *(("some words", "ab"[n % 2]) for n in range(1000))])
    labels = list(batches.sampled(Example.objects.live(dataset), 0.5).values_list("label", flat=True))
    assert labels.count("a") == pytest.approx(250, abs=10)
    assert labels.count("b") == pytest.approx(250, abs=10)


def test_a_versions_examples_read_back_the_same_after_later_changes(team, movies, movie_model):
    def read():
        return list(
            movie_model.live.training_examples().order_by("number").values_list("cells_json", "label")
        )

    before = read()
    first, second, third, _ = Example.objects.live(movies).order_by("number")
    examples.relabel(first, "Negative", user=None)
    examples.edit(second, ["another text"], "Positive", user=None)
    examples.delete(third, user=None)
    build.dataset(team)
    assert len(before) == 4
    assert read() == before


@pytest.mark.parametrize("step", ["Reading the examples", "Storing the word counts"])
def test_a_cancelled_training_leaves_nothing_and_can_be_retried(movies, step):
    job = training.start(movies, user=None)
    runner.run(job.pk, job.attempt, lambda now, share: now == step and jobs.cancel(job))
    assert job.state == Job.State.CANCELLED
    assert [each.objects.count() for each in (Classifier, Version, WordCount)] == [0, 0, 0]
    jobs.retry(job)
    assert build.finished(job).classifier.live.number == 1


def test_a_name_cannot_be_taken_from_another_datasets_model(team, movie_model):
    other = build.dataset(team, name="films")
    with pytest.raises(Refusal, match="learns from “movies”"):
        training.start(other, name="movies", settings=bayes.Settings(), user=None)

"""Several people label, review, rename and undo at the same time, each on a connection of their own."""

import random
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest
from django.db import connection

from classifier.errors import Refusal
from classifier.models import Change, Dataset, Example, Submission
from classifier.services.data import label_book, labels, undoing
from classifier.services.inbox import decisions, label_sync, receiving
from classifier.services.review import labelling, own_answers
from tests.support import build
from tests.support.datasets import last_change

pytestmark = pytest.mark.django_db(transaction=True)

MESSAGES = 6
STEPS = 25


def together(work, people):
    """What each person's work gave, or the refusal that it met. Any other error fails the test."""
    start = threading.Barrier(len(people))

    def run(user):
        with closing(connection):
            start.wait()
            try:
                return work(user)
            except Refusal as refusal:
                return refusal

    with ThreadPoolExecutor(len(people)) as pool:
        return list(pool.map(run, people))


def refused(results):
    return [result for result in results if isinstance(result, Refusal)]


def received(model, text):
    return receiving.receive(model, receiving.Message(Submission.Source.API, {"text": text})).submission


def test_of_two_who_undo_one_change_one_is_told_that_the_other_did(movies, cast):
    change = labels.rename(movies, ["Negative"], "Bad", user=None)
    results = together(
        lambda user: undoing.undo(Change.objects.get(pk=change.pk), user=user), [cast.editor, cast.owner]
    )
    [refusal] = refused(results)
    assert "has already undone that" in str(refusal)
    assert dict(movies.labels.in_use().values_list("name", "size")) == {"Positive": 2, "Negative": 2}


def test_of_two_who_review_one_message_differently_one_is_told_and_one_example_is_made(movie_model, cast):
    message = received(movie_model, "a fine film")
    choices = {cast.editor: "Positive", cast.labeller: "Negative"}

    def review(user):
        return decisions.review(Submission.objects.get(pk=message.pk), choices[user], seen=None, user=user)

    results = together(review, list(choices))
    assert len(refused(results)) == 1
    taught = Example.objects.live(movie_model.dataset).get(number__gt=4)
    assert taught.label in results


def test_whatever_the_order_no_example_is_doubled_and_the_tallies_and_inbox_agree(movie_model, team, cast):
    dataset = build.dataset(team, [("text", "label"), *[(f"film number {n}", "") for n in range(30)]])
    messages = [received(movie_model, f"a good movie {n}").pk for n in range(MESSAGES)]

    def work(user):
        chance = random.Random(user.username)
        own = Dataset.objects.get(pk=dataset.pk)

        def some_label():
            return chance.choice(label_book.read(own).offered()).name

        def label():
            if example := labelling.take_next(own, user):
                own_answers.give(example, {example.dataset.first_question: [some_label()]}, user=user)

        def review():
            message = Submission.objects.get(pk=chance.choice(messages))
            decisions.review(message, some_label(), seen=message.label, user=user)

        def rename():
            labels.rename(own, [some_label()], chance.choice("abcdef"), user=user)

        def undo():
            if (change := last_change(own)).kind != Change.Kind.IMPORT:
                undoing.undo(change, user=user)

        for _ in range(STEPS):
            with suppress(Refusal):
                chance.choice([label, label, review, review, rename, undo, undo])()

    together(work, [cast.editor, cast.owner])
    dataset.refresh_from_db()
    live = list(Example.objects.live(dataset).values_list("number", "label"))
    label_of = dict(live)
    tally = Counter(label_of.values())
    assert len(live) == len(label_of) == dataset.size
    assert tally.pop(None, 0) == dataset.unlabelled < 30
    assert dict(dataset.labels.in_use().values_list("name", "size")) == tally
    assert sorted(dataset.changes.values_list("revision", flat=True)) == list(range(1, dataset.revision + 1))

    movie_model.refresh_from_db()
    label_sync.catch_up(movie_model)
    book = label_book.read(dataset)
    for message in Submission.objects.filter(example_number__in=label_of):
        assert book.name(message.sorted_label_id) == label_of[message.example_number]

"""A reference to a label means the right label through renames, merges and their undoing."""

import random
from collections import Counter
from contextlib import suppress

import pytest
from django.core.files.base import ContentFile

from classifier.errors import Conflict, Refusal
from classifier.services.classifiers import portable, training, versions
from classifier.services.data import examples, label_book, labels, undoing
from classifier.services.operations import deletion
from tests.support import build
from tests.support.datasets import contents, example, labels_of, last_change
from tests.support.selection import seeds


def name_of(owner, pk):
    return label_book.read(owner).name(pk)


def rename(dataset, old, new):
    return labels.rename(dataset, old.split(), new, user=None)


def undo(change):
    return undoing.undo(change, user=None)


def test_references_from_before_and_after_a_rename_mean_one_label_even_once_it_is_undone(movie_model, movies):
    before = movie_model.live.label_id("Negative")
    change = rename(movies, "Negative", "Bad")
    after = build.model(movies).live.label_id("Bad")
    book = label_book.read(movie_model)
    assert (book.name(before), book.same(before, after), sorted(book.ids(after))) == (
        "Bad",
        True,
        [before, after],
    )

    undone = undo(change)
    assert (name_of(movies, before), name_of(movies, after)) == ("Negative", "Negative")
    undo(undone)
    assert (name_of(movies, before), name_of(movies, after), labels_of(movies)[-1]) == ("Bad", "Bad", "Bad")


def test_labels_that_swap_names_are_not_confused(movie_model, movies):
    for old, new in [("Negative", "spare"), ("Positive", "Negative"), ("spare", "Positive")]:
        rename(movies, old, new)
    names = label_book.read(movies).names_for(movie_model.live)
    assert names == {"Negative": "Positive", "Positive": "Negative"}


def test_a_name_that_is_used_again_is_another_label(movie_model, movies):
    rename(movies, "Negative", "Bad")
    examples.add(movies, [(["so so"], "Negative")], user=None)
    assert name_of(movies, movie_model.live.label_id("Negative")) == "Bad"


def test_merged_references_part_again_when_the_merge_is_undone(movie_model, movies):
    negative, positive = movie_model.live.label_ids
    merge = rename(movies, "Negative Positive", "Any")
    assert label_book.read(movies).same(negative, positive)
    undo(merge)
    assert [name_of(movies, pk) for pk in (negative, positive)] == ["Negative", "Positive"]
    assert labels_of(movies) == ["Positive", "Positive", "Negative", "Negative"]


def test_a_rename_during_a_training_is_followed(movies, monkeypatch):
    publish = versions.publish

    def rename_first(*arguments):
        rename(movies, "Negative", "Bad")
        examples.add(movies, [(["so so"], "Negative")], user=None)
        publish(*arguments)

    monkeypatch.setattr(versions, "publish", rename_first)
    version = build.finished(training.start(movies, user=None)).classifier.live
    assert name_of(movies, version.label_id("Negative")) == "Bad"


def test_undoing_a_rename_keeps_later_edits_and_leaves_one_label(movies):
    change = rename(movies, "Negative", "Bad")
    examples.edit(example(movies, 3), ["an awful film"], "Bad", user=None)
    examples.relabel(example(movies, 4), "Positive", user=None)
    examples.add(movies, [(["dull"], "Bad")], user=None)
    undo(change)
    assert list(contents(movies).values())[2:] == [
        ("an awful film", "Negative"),
        ("very disappointing movie", "Positive"),
        ("dull", "Negative"),
    ]
    assert dict(movies.labels.in_use().values_list("name", "size")) == {"Positive": 3, "Negative": 2}


def test_undoing_an_earlier_change_does_not_bring_an_old_name_back(movies):
    examples.delete(example(movies, 3), user=None)
    deleted = last_change(movies)
    rename(movies, "Negative", "Bad")
    undo(deleted)
    assert labels_of(movies) == ["Positive", "Positive", "Bad", "Bad"]


def test_renames_of_one_label_are_undone_latest_first(movies):
    first = rename(movies, "Negative", "Bad")
    second = rename(movies, "Bad", "Poor")
    with pytest.raises(Conflict, match="“Bad” has been renamed or merged again"):
        undo(first)
    undo(second)
    undo(first)
    assert set(labels_of(movies)) == {"Positive", "Negative"}


def test_renaming_to_a_lookalike_joins_that_label_and_a_label_can_be_respelled(movies):
    assert rename(movies, "Positive", "POSITIVE").summary == "Renamed “Positive” to “POSITIVE”"
    assert rename(movies, "Negative", "positive ").summary == "Merged “Negative” into “POSITIVE”"
    assert set(labels_of(movies)) == {"POSITIVE"}


def test_a_label_with_no_examples_is_offered_renamed_and_withdrawn(movies):
    legal = labels.obtain(movies, "Legal", declare=True)
    assert labels.obtain(movies, " legal") == legal
    rename(movies, "Legal", "Law")
    book = label_book.read(movies)
    assert [label.name for label in book.offered()] == ["Positive", "Negative", "Law"]
    labels.withdraw(book.current(legal.pk))
    assert (movies.labels.offered().count(), name_of(movies, legal.pk)) == (2, "Law")
    with pytest.raises(Refusal, match="has examples"):
        labels.withdraw(labels.obtain(movies, "Positive"))


def test_an_uploaded_model_has_labels_of_its_own_which_its_versions_share(movie_model, team):
    def upload():
        file = ContentFile(b"".join(portable.dump(movie_model.live)), "model.json")
        return build.finished(portable.start(team, file=file, name="copy", user=None)).classifier

    first = upload().live
    model = upload()
    legal = labels.obtain(model, "Legal", declare=True)
    assert model.live.label_ids == first.label_ids != movie_model.live.label_ids
    assert [label.name for label in label_book.read(model).offered()] == ["Negative", "Positive", "Legal"]
    assert name_of(movie_model, legal.pk) is None


def test_a_dataset_with_renamed_labels_can_be_deleted(movie_model, movies, team):
    undo(rename(movies, "Negative", "Bad"))
    deletion.delete_dataset(movies)
    assert not team.datasets.exists()


@pytest.mark.parametrize("seed", seeds(6))
def test_after_any_renames_and_undos_an_untouched_example_has_the_label_that_its_reference_means(team, seed):
    chance = random.Random(seed)
    dataset = build.dataset(team, [("text", "label"), *[(f"some text {n}", "abc"[n % 3]) for n in range(6)]])
    references = {number: labels.obtain(dataset, row[-1]).pk for number, row in contents(dataset).items()}
    for _ in range(30):
        standing = dataset.changes.filter(undone_by=None, details__has_key="labels").order_by("revision")
        with suppress(Refusal):
            if standing and chance.random() < 0.6:
                undo(chance.choice(standing))
            else:
                rename(
                    dataset, " ".join(chance.sample("abcde", chance.choice([1, 2]))), chance.choice("abcde")
                )
        book = label_book.read(dataset)
        assert labels_of(dataset) == [book.name(pk) for pk in references.values()]
        assert dict(dataset.labels.in_use().values_list("name", "size")) == Counter(labels_of(dataset))

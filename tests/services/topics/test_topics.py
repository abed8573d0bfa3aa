"""Finding, rearranging and erasing a dataset's topics, and making labels of them."""

import pytest

from classifier.errors import Conflict, Refusal
from classifier.models import Example, Origin, TopicTree
from classifier.services.data import examples, undoing
from classifier.services.operations import deletion
from classifier.services.operations.erasure import erasing
from classifier.services.operations.erasure.phrases import Phrase
from classifier.services.topics import coverage, editing, finding, making_labels, trees
from tests.support import api, build, encoders, subjects, tickets
from tests.support.commands import command, command_json


@pytest.fixture
def pile(team):
    return subjects.dataset(team)


@pytest.fixture
def tree(pile):
    return subjects.searched(pile)


def shown(tree):
    standings = coverage.standings(tree, tree.dataset.first_question)
    return [(each.described.phrases[0], [row.pk for row in each.typical]) for each in standings]


def offered(dataset):
    return {label.name: label.size for label in dataset.first_question.labels.offered()}


def test_with_an_encoder_it_goes_by_meaning_and_encodes_each_text_once(pile):
    with encoders.using(encoders.Toy()) as toy:
        first, second = subjects.searched(pile), subjects.searched(pile)
    assert (second.by_meaning, len(toy.encoded)) == (True, 27)
    assert (first.nodes, first.topics) == (second.nodes, second.topics)


def test_of_many_texts_a_sample_is_read_and_its_size_is_stated(pile, monkeypatch):
    monkeypatch.setattr(finding, "MOST_TEXTS", 18)
    assert "Read 18 of 27 examples, by their words." in command("topics", "pile")


def test_merging_splitting_and_renaming_keep_every_text_and_the_last_can_be_undone(tree):
    keys = [subjects.key_about(tree, word) for word in ("invoice", "parcel")]
    merged = editing.merge(tree, keys)
    editing.rename(tree, merged.key, " Orders ")
    assert (trees.describe(tree)[0].name, len(trees.describe(tree)[0].members)) == ("Orders", 18)
    assert sorted(part.key for part in editing.split(tree, merged.key)) == sorted(keys)
    editing.undo(tree, seen=tree.edits)
    editing.resize(tree, more=True, seen=tree.edits)
    assert [len(each.members) for each in trees.describe(tree) if each.name == "Orders"] == [18]
    assert len(trees.describe(tree)) == 3


def test_an_edit_of_topics_that_someone_has_since_changed_is_refused(tree, pile):
    key = subjects.key_about(tree, "invoice")
    theirs = trees.latest(pile)
    editing.split(tree, key)
    editing.rename(theirs, subjects.key_about(theirs, "parcel"), "Delivery")
    for edit in (lambda: editing.split(theirs, key), lambda: editing.resize(theirs, more=True, seen=0)):
        with pytest.raises(Conflict, match="rearranged"):
            edit()
    assert len(trees.describe(trees.latest(pile))) == 4
    subjects.searched(pile)
    with pytest.raises(Conflict, match="found again"):
        editing.rename(theirs, key, "Late")


def test_only_the_texts_that_were_shown_get_labels_which_are_not_typical_and_one_undo_removes(tree, pile):
    wanted = shown(tree)
    change = making_labels.make(tree, pile.first_question, wanted, user=None)
    assert offered(pile) == {"invoice": 5, "parcel": 5, "password": 5}
    labelled = Example.objects.live(pile).answered(pile.first_question)
    assert {row.origin for row in labelled} == {Origin.ACCEPTED}
    assert not labelled.typical(pile.first_question).exists()
    assert not trees.is_stale(trees.latest(pile))
    with pytest.raises(Conflict, match="meanwhile"):
        making_labels.make(tree, pile.first_question, wanted, user=None)
    undoing.undo(change, user=None)
    assert offered(pile) == {}


def test_a_text_that_was_labelled_edited_or_deleted_since_it_was_shown_is_left_alone(tree, pile):
    [(name, keys), *_] = shown(tree)
    labelled, edited, deleted, *_ = Example.objects.filter(pk__in=keys)
    examples.relabel(labelled, "Mine", user=None)
    examples.edit(edited, ["something else"], None, user=None)
    examples.delete(deleted, user=None)
    making_labels.make(tree, pile.first_question, [(name, keys)], user=None)
    assert offered(pile) == {"Mine": 1, name: 2}


def test_topics_can_become_a_new_question_which_the_same_undo_removes(team):
    pile = subjects.dataset(team, ("a", "b", "c"))
    tree = subjects.searched(pile)
    change = making_labels.make(tree, "Subject", shown(tree), user=None)
    assert [(each.name, each.answered) for each in pile.shown_questions] == [("label", 27), ("Subject", 15)]
    undoing.undo(change, user=None)
    assert [each.name for each in pile.shown_questions] == ["label"]


def test_a_topic_that_no_label_covers_is_marked_until_it_has_one(team):
    pile = subjects.dataset(team, ("billing", "delivery", None))
    tree = subjects.searched(pile)
    [bare] = [each for each in coverage.standings(tree, pile.first_question) if each.is_uncovered]
    assert bare.described.phrases[0] == "password"
    for example in bare.typical[1:]:
        examples.relabel(example, "billing", user=None, origin=Origin.PREDICTED)
    assert sum(each.is_uncovered for each in coverage.standings(tree, pile.first_question)) == 1
    making_labels.make(tree, pile.first_question, [("login", [bare.typical[0].pk])], user=None)
    assert not any(each.is_uncovered for each in coverage.standings(tree, pile.first_question))


@pytest.mark.django_db(transaction=True)
def test_erasing_one_example_or_a_typed_name_or_deleting_the_dataset_deletes_its_topics(tree, pile, team):
    build.finished(erasing.start(team, Phrase("order 3. Thanks"), user=None))
    assert not TopicTree.objects.exists()
    tree = subjects.searched(pile)
    editing.rename(tree, subjects.key_about(tree, "parcel"), "Ann Quillfeather")
    build.finished(erasing.start(team, Phrase("quillfeather"), user=None))
    assert not TopicTree.objects.exists()
    subjects.searched(pile)
    deletion.delete_dataset(pile)
    assert not TopicTree.objects.exists()


def test_the_api_and_the_command_agree_and_search_again_only_if_no_names_would_be_lost(pile, team):
    call = api.caller(team)
    assert call("get", "/datasets/pile/topics").status_code == 202
    build.run_jobs()
    found = call("get", "/datasets/pile/topics").json()
    assert found == command_json("topics", "pile")
    assert [(each["size"], len(each["examples"])) for each in found["topics"]] == [(9, 9)] * 3
    assert len(call("get", "/datasets/pile/topics?count=2").json()["topics"]) == 2

    examples.delete(tickets.live(pile, 1), user=None)
    assert command_json("topics", "pile")["total"] == 26
    tree = trees.latest(pile)
    editing.rename(tree, subjects.key_about(tree, "parcel"), "Delivery")
    examples.delete(tickets.live(pile, 2), user=None)
    assert call("get", "/datasets/pile/topics").json()["stale"] is True
    assert command_json("topics", "pile", "--again")["total"] == 25


def test_a_table_with_no_text_is_refused(team):
    build.dataset(team, [("size", "label"), ("1", "a"), ("2", "b")], "sizes", kinds={"size": "number"})
    with pytest.raises(Refusal, match="no text column"):
        command("topics", "sizes")

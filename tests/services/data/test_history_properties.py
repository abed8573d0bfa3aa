"""Random edits, imports and undos, beside a plain dictionary that says what should come of them."""

import random
from collections import Counter
from contextlib import suppress

import pytest

from classifier.errors import Refusal
from classifier.models import Example
from classifier.services.data import bulk_changes, examples, labels, undoing
from classifier.services.data.searching import Search
from tests.support import build
from tests.support.datasets import contents, example, last_change, rows
from tests.support.selection import seeds

TEXTS = ["red", "green", "red green", "blue"]
LABELS = ["a", "b", "c", None]


class Walk:
    def __init__(self, team, seed):
        self.team, self.random = team, random.Random(seed)
        self.dataset = build.dataset(
            team, [("text", "label"), ("red", "a"), ("blue", "b")], kinds={"text": "text"}
        )
        self.past = {0: {}, 1: contents(self.dataset)}
        self.now = dict(self.past[1])
        self.renamings = []
        self.former = {}  # a name that no label has had since its renaming -> today's

    def row(self):
        return self.random.choice(TEXTS), self.random.choice(LABELS)

    def labels(self):
        return {label for _, label in self.now.values()}

    def some_example(self):
        return example(self.dataset, self.random.choice(list(self.now)))

    def step(self):
        steps = [self.append, self.add, *[self.undo] * 4]
        if self.now:
            steps += [
                self.edit,
                self.edit,
                self.delete,
                self.relabel_matches,
                self.delete_ticked,
                self.rename,
            ]
        self.random.choice(steps)()
        self.former = {old: new for old, new in self.former.items() if old not in self.labels()}
        self.dataset.refresh_from_db()
        self.past[self.dataset.revision] = dict(self.now)

    def append(self):
        new = [self.row() for _ in range(3)]
        build.dataset(self.team, [("text", "label"), *new])
        today = {old: name for old, name in self.former.items() if name in self.labels()}
        new = [(text, today.get(label, label)) for text, label in new]
        self.now.update(enumerate(new, self.dataset.last_number + 1))

    def add(self):
        text, label = self.row()
        [added] = examples.add(self.dataset, [([text], label)], user=None)
        self.now[added.number] = text, label

    def edit(self):
        seen, (text, label) = self.some_example(), self.row()
        examples.edit(seen, [text], label, user=None)
        self.now[seen.number] = text, label

    def delete(self):
        seen = self.some_example()
        examples.delete(seen, user=None)
        del self.now[seen.number]

    def delete_ticked(self):
        ticked = {self.some_example() for _ in range(2)}
        bulk_changes.delete(self.dataset, bulk_changes.Ticked([each.pk for each in ticked]), user=None)
        for each in ticked:
            del self.now[each.number]

    def relabel_matches(self):
        word, label = self.row()
        chosen = bulk_changes.Matching(Search(word), self.dataset.revision, len(self.now))
        with suppress(Refusal):
            bulk_changes.relabel(self.dataset, chosen, label, user=None)
        self.now = {n: (text, label if word in text else was) for n, (text, was) in self.now.items()}

    def rename(self):
        old, new = self.random.sample("abc", 2)
        with suppress(Refusal):
            self.renamings.append((labels.rename(self.dataset, [old], new, user=None).revision, old, new))
            self.former = {was: new if name == old else name for was, name in self.former.items()} | {
                old: new
            }
        self.now = {n: (text, new if was == old else was) for n, (text, was) in self.now.items()}

    def under_todays_names(self, revision):
        then = self.past[revision]
        for renamed_at, old, new in self.renamings:
            if renamed_at > revision:
                then = {n: (text, new if was == old else was) for n, (text, was) in then.items()}
        return then

    def undo(self):
        """Renames are undone at random in test_label_identity.py."""
        standing = self.dataset.changes.filter(undone_by=None).exclude(kind="rename")
        change = self.random.choice(list(standing.order_by("revision")))
        before, after = self.under_todays_names(change.revision - 1), self.under_todays_names(change.revision)
        touched = {
            each.number
            for each in Example.objects.filter(dataset=self.dataset)
            if change.revision in (each.added, each.retired)
        }
        collided = {number for number in touched if self.now.get(number) != after.get(number)}
        choice = self.random.choice(["keep", "overwrite"]) if collided else None
        if collided:
            with pytest.raises(undoing.Collision) as raised:
                undoing.undo(change, user=None)
            assert raised.value.size == len(collided)
        with suppress(Refusal):
            undoing.undo(change, user=None, later_edits=choice, seen=self.dataset.revision)
        for number in touched - collided if choice == "keep" else touched:
            self.now.pop(number, None)
            if number in before:
                self.now[number] = before[number]


@pytest.mark.parametrize("seed", seeds(8))
def test_any_run_of_changes_keeps_the_tallies_right_and_the_past_as_it_was(team, seed):
    walk = Walk(team, seed)
    dataset = walk.dataset
    for _ in range(50):
        walk.step()
        assert contents(dataset) == walk.now, last_change(dataset)
        tally = Counter(label for _, label in walk.now.values())
        assert Example.objects.live(dataset).count() == dataset.size == len(walk.now)
        assert dataset.unlabelled == tally.pop(None, 0)
        assert dict(dataset.labels.in_use().values_list("name", "size")) == tally
    for revision, expected in walk.past.items():
        assert rows(Example.objects.as_of(dataset, revision)) == expected

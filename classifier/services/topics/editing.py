"""Rearranging topics. Each edit names the topics that its maker saw, and the last one can be taken back."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from django.db import transaction

from classifier.bayes.topics import arranging
from classifier.bayes.topics.arranging import Topic
from classifier.errors import Conflict, Refusal
from classifier.models import TopicTree
from classifier.services import cleaning
from classifier.services.topics import trees

STEP = 1.5  # asking for more topics multiplies their number by this
FOUND_AGAIN = "The topics have been found again since you opened this page, so nothing was changed."
REARRANGED = "The topics have been rearranged since you opened this page, so nothing was changed."


def lock(tree: TopicTree) -> None:
    """Hold the tree's row until the transaction ends, and bring the object up to date."""
    try:
        tree.refresh_from_db(from_queryset=TopicTree.objects.select_for_update())
    except TopicTree.DoesNotExist:
        raise Conflict(FOUND_AGAIN) from None


def chosen(tree: TopicTree, keys: Sequence[str]) -> list[Topic]:
    """Give the topics with these keys, or refuse if one has since been split or merged."""
    by_key = {topic.key: topic for topic in trees.topics_of(tree)}
    if not by_key.keys() >= set(keys):
        raise Conflict(REARRANGED)
    return [by_key[key] for key in dict.fromkeys(keys)]


def resize(tree: TopicTree, *, more: bool, seen: int) -> None:
    """Show more topics or fewer. `seen` is the number of edits that the tree had when it was shown."""
    with _editing(tree) as topics:
        _require_seen(tree, seen)
        size = len(topics)
        count = max(size + 1, round(size * STEP)) if more else max(2, min(size - 1, round(size / STEP)))
        topics[:] = arranging.resize(trees.nodes_of(tree), topics, count)
        if more and len(topics) <= size:
            raise Refusal(
                "These texts give no more topics, apart from splitting any that were named or merged."
            )
        if not more and len(topics) >= size:
            raise Refusal("No more topics can be joined automatically. Tick some, and merge them.")


def merge(tree: TopicTree, keys: Sequence[str]) -> Topic:
    """Make one topic of several, and give it."""
    with _editing(tree) as topics:
        parts = chosen(tree, keys)
        if len(parts) < 2:
            raise Refusal("Tick at least two topics to merge.")
        whole = arranging.merge(parts)
        topics[:] = [*(topic for topic in topics if topic not in parts), whole]
    return whole


def split(tree: TopicTree, key: str) -> list[Topic]:
    """Part a topic into two, or into those that were merged to make it, and give the parts."""
    with _editing(tree) as topics:
        [whole] = chosen(tree, [key])
        parts = arranging.split(trees.nodes_of(tree), whole)
        if not parts:
            raise Refusal("That topic cannot be split any further.")
        topics[:] = [*(topic for topic in topics if topic != whole), *parts]
        if len(topics) > arranging.MOST_TOPICS:
            raise Refusal(f"There can be at most {arranging.MOST_TOPICS} topics. Merge some first.")
    return parts


def rename(tree: TopicTree, key: str, typed: str) -> None:
    """Give a topic a name. A blank one gives it back the name from its phrases."""
    name = " ".join((cleaning.clean_label(typed) or "").split())
    with _editing(tree) as topics:
        [topic] = chosen(tree, [key])
        others = [each for each in topics if each != topic]
        if name and name.casefold() in {each.given_name.casefold() for each in others}:
            raise Refusal(f"Another topic is called “{name}”. To make them one, tick both and merge them.")
        topics[:] = [*others, replace(topic, given_name=name)]


@transaction.atomic
def undo(tree: TopicTree, *, seen: int) -> None:
    """Take back the last edit."""
    lock(tree)
    _require_seen(tree, seen)
    if tree.earlier_topics is None:
        raise Refusal("There is nothing to undo.")
    _save(tree, tree.earlier_topics, earlier=None)


@contextmanager
def _editing(tree: TopicTree) -> Iterator[list[Topic]]:
    """Yield the topics as a list to change, which is then stored."""
    with transaction.atomic():
        lock(tree)
        topics = trees.topics_of(tree)
        yield topics
        _save(tree, trees.to_json(topics), earlier=tree.topics)


def _save(tree: TopicTree, topics: object, *, earlier: object) -> None:
    tree.topics = topics
    tree.earlier_topics = earlier
    tree.labelled_in = None
    tree.edits += 1
    tree.save(update_fields=["topics", "earlier_topics", "labelled_in", "edits"])


def _require_seen(tree: TopicTree, seen: int) -> None:
    if tree.edits != seen:
        raise Conflict(REARRANGED)

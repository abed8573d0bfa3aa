"""Suspect labels that someone has looked at and kept.

A keep is about one question or, where that takes several labels, about one of them. It holds until the
example's cells change, or the answer that it is about.
"""

from collections.abc import Collection, Sequence
from itertools import pairwise

from django.db import transaction
from django.db.models import QuerySet

from classifier.errors import Refusal
from classifier.models import Example, KeptLabel, Question, User
from classifier.services.data import examples, revisions
from classifier.services.data.questions import answers
from classifier.services.review import provenance

# An example's number, and today's name for the label of several that is in doubt. It is "" for one label.
Doubt = tuple[int, str]


@transaction.atomic
def keep(question: Question, seen: Example, about: str = "", *, user: User | None) -> None:
    """Record that someone has looked at a suspect and keeps it as it is."""
    revisions.lock(seen.dataset)
    examples.require_live(seen)
    label = None
    if not question.holds_names:
        reader = answers.Reader(question)
        label = reader.book.named(about or reader.label(seen) or "")
        if label is None:
            raise Refusal(f"Example {seen.number} has no such label to keep.")
    KeptLabel.objects.get_or_create(
        dataset=seen.dataset, number=seen.number, added=seen.added, label=label, defaults={"user": user}
    )


def forget(question: Question, number: int, about: str = "") -> None:
    """Take back every keep of this example, so that it is asked about again."""
    keeps = _keeps(question).filter(number=number)
    if about:
        book = answers.Reader(question).book
        label = book.named(about)
        keeps = keeps.filter(label__in=book.ids(label.pk if label else None))
    keeps.delete()


def still_kept(reader: answers.Reader, numbers: Collection[int]) -> set[Doubt]:
    """The doubts about these examples that someone has settled by a keep which still holds."""
    question = reader.question
    keeps = _keeps(question).filter(number__in=numbers).order_by("added")
    kept_at = {
        (number, (reader.book.name(label_id) or "") if question.several else ""): added
        for number, label_id, added in keeps.values_list("number", "label", "added")
    }
    if not kept_at:
        return set()
    later = question.dataset.changes.filter(revision__gt=min(kept_at.values()))
    renames = set(later.filter(details__has_key="labels").values_list("revision", flat=True))
    histories = provenance.histories(question.dataset, {number for number, _ in kept_at})
    return {
        (number, about)
        for (number, about), added in kept_at.items()
        if max(_alterations(reader, histories.get(number, []), about) - renames, default=0) <= added
    }


def _keeps(question: Question) -> QuerySet[KeptLabel]:
    keeps = KeptLabel.objects.filter(dataset_id=question.dataset_id)
    return keeps.filter(label=None) if question.holds_names else keeps.filter(label__question=question)


def _alterations(reader: answers.Reader, rows: Sequence[Example], about: str) -> set[int]:
    """The revisions that changed an example's cells, or the part of its answer that is in doubt."""

    def content(row: Example) -> tuple[str, answers.Answer]:
        return row.cells_json, part_in_doubt(reader.answer(row), about)

    return {later.added for earlier, later in pairwise(rows) if content(earlier) != content(later)}


def part_in_doubt(answer: answers.Answer, about: str) -> answers.Answer:
    """An answer without the labels that a doubt is not about."""
    if answer is None or not about:
        return answer
    return tuple(name for name in answer if name == about)

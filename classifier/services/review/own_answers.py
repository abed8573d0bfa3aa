"""Giving an example answers and taking them back, without disturbing what others have done to it."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction

from classifier.errors import Conflict
from classifier.models import Change, Dataset, Example, Question, User
from classifier.services.data import examples, history, label_book, revisions, undoing
from classifier.services.data.questions import answering, answers
from classifier.services.data.questions.answering import Given
from classifier.services.review import labelling

RECENT = 1_000
LOOKED_BACK = 20


@dataclass(frozen=True)
class Saved:
    """`overtaken` has the questions that someone else answered first, and otherwise. Their answers stand."""

    example: Example
    overtaken: list[Question]


@transaction.atomic
def give(seen: Example, given: Given, *, user: User) -> Saved:
    """Answer the example that was shown, as one revision. The questions given None are skipped.

    An edit of its text since then does not stand in the way, and nor does an answer to another question.
    """
    revisions.lock(seen.dataset)
    answered = {question: names for question, names in given.items() if names is not None}
    live = _live(seen)
    # An answer that was only accepted meanwhile gives way to a person's.
    contested = [question for question in answered if live and not answers.is_accepted(live, question)]
    overtaken = _changed_between(seen, live, contested) if live else []
    if live is None or (answered and len(overtaken) == len(answered)):
        examples.require_live(seen)
    assert live
    lost = answering.differing(live, {question: answered.pop(question) for question in overtaken})
    saved = examples.relabel(live, answered, user=user)
    if left := labelling.open_in(saved, list(given)):
        labelling.skip(seen.dataset, user, seen.number, left)
    return Saved(saved, list(lost))


def is_overtaken(seen: Example) -> bool:
    """Whether the example has been changed or deleted since this row was shown."""
    return _live(seen) != seen


def catch_up(seen: Example, questions: Sequence[Question]) -> Example:
    """The example's live row if only its answers to other questions have changed, or else `seen`."""
    live = _live(seen)
    if live is None or live.written != seen.written or _changed_between(seen, live, questions):
        return seen
    return live


def last_labelled(dataset: Dataset, user: User) -> Change | None:
    """Find the person's latest change to one example's answers that still stands."""
    recent = history.changes(dataset).filter(revision__gt=dataset.revision - RECENT)
    own = recent.filter(user=user, kind=Change.Kind.RELABEL, size=1, undone_by=None)
    return next((change for change in own[:LOOKED_BACK] if _stands(change)), None)


@transaction.atomic
def take_back(change: Change, user: User) -> Change:
    """Undo a person's answers, keeping whatever else has changed since, and hand them that example again."""
    try:
        made = undoing.undo(change, user=user)
    except undoing.Collision:
        made = undo_alone(change, user)
    restored = list(revisions.added_by(made).values_list("number", flat=True)[:1])
    labelling.hand_back(change.dataset, user, restored)
    return made


def can_undo_alone(change: Change) -> bool:
    """Whether a change relabelled one example, which has since changed only in other ways."""
    if change.kind != Change.Kind.RELABEL or change.size != 1:
        return False
    return _still_given(change) == _answered_by(change)


def undo_alone(change: Change, user: User) -> Change:
    """Undo those of a change's answers to one example that nobody has changed since, and nothing else."""
    with revisions.change(change.dataset, Change.Kind.UNDO, "", user=user) as made:
        questions = _still_given(change) if change.size == 1 else []
        if not questions:
            raise Conflict("Nothing was undone, because that example has been relabelled or deleted since.")
        undoing.describe(made, change)
        if questions != _answered_by(change):
            made.summary += ", keeping later answers"
        before = revisions.retired_by(change).get()
        row = Example.objects.live(change.dataset).get(number=before.number)
        examples.retire(row, made)
        for question in questions:
            _put_back(row, before, question, change)
        row.pk = None
        row.added = made.revision
        row.save(force_insert=True)
    return made


def _put_back(row: Example, before: Example, question: Question, change: Change) -> None:
    if question.holds_names:
        row.label = _stored_today(before, question, change)
        if answers.is_accepted(before, question):
            row.origin = before.origin
        return
    stored = {key: answer for key, answer in (row.answers or {}).items() if key != question.key}
    if earlier := (before.answers or {}).get(question.key):
        stored[question.key] = earlier
    row.answers = dict(sorted(stored.items())) or None


def _stands(change: Change) -> bool:
    return revisions.added_by(change).filter(retired=None).exists() or bool(_still_given(change))


def _answered_by(change: Change) -> list[Question]:
    """The questions whose answers a change of one example altered."""
    before = revisions.retired_by(change).first()
    after = revisions.added_by(change).first()
    return _changed_between(before, after, list(change.dataset.questions.all())) if before and after else []


def _still_given(change: Change) -> list[Question]:
    """The questions to which a change's one example has the change's answers still."""
    labelled = revisions.added_by(change).first()
    live = labelled and _live(labelled)
    if labelled is None or live is None:
        return []
    return [
        question
        for question in _answered_by(change)
        if answers.stored_in(live, question) == _stored_today(labelled, question, change)
    ]


def _stored_today(row: Example, question: Question, change: Change) -> str | None:
    """The answer in a row that this change added or retired, as a live row would store it."""
    stored = answers.stored_in(row, question)
    if stored is None or not question.holds_names:
        return stored
    return label_book.renames_since(question, change.revision).get(stored, stored)


def _changed_between(one: Example, other: Example, questions: Sequence[Question]) -> list[Question]:
    def state(row: Example, question: Question) -> tuple[str | None, bool]:
        return answers.stored_in(row, question), answers.is_accepted(row, question)

    return [each for each in questions if state(one, each) != state(other, each)]


def _live(row: Example) -> Example | None:
    return Example.objects.live(row.dataset).filter(number=row.number).first()

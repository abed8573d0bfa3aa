"""Adding, renaming and removing a dataset's questions, and finding the one that someone means.

A change keeps its edits in `details["questions"]`, each as [question, what, before, after].
Adding a question is recorded as bringing back a removed one, so that an undo removes it.
"""

from collections.abc import Sequence
from typing import Any, Literal

from classifier.errors import Conflict, Refusal
from classifier.models import Change, Classifier, Dataset, Example, Question, User
from classifier.services.data import column_kinds, datasets, labels, revisions
from classifier.services.data.questions.inbox_holders import HOLDS_AN_INBOX
from classifier.tabular.names import key, listed

Setting = Literal["name", "is_removed"]

MOST_QUESTIONS = 50


def find(dataset: Dataset, name: str) -> Question | None:
    """The question that has this name, whatever its case, or else the one that last had it."""
    shown = dataset.shown_questions
    named = [question for question in shown if key(question.name) == key(name)]
    once_named = [question for question in shown if key(name) in map(key, question.former_names)]
    return next(iter(named + once_named), None)


def named(dataset: Dataset, name: str | None) -> Question:
    """The question of this name or, with none, the first. Refuses a name that no question has."""
    question = dataset.first_question if name is None else find(dataset, name)
    if question is None:
        there = listed([each.name for each in dataset.shown_questions])
        raise Refusal(f"“{dataset}” has no question “{name}”. It has {there}.", field="question")
    return question


def with_key(dataset: Dataset, pk: int | None) -> Question:
    """The question with this key or, with none, the first. Refuses one that has been removed."""
    for question in dataset.shown_questions:
        if pk in (None, question.pk):
            return question
    raise Refusal("That question has been removed.")


def main_model(question: Question) -> Classifier | None:
    """The model that answers a question for its project: the oldest with an inbox, or else the oldest."""
    models = question.classifiers.ready().select_related("inbox").order_by("pk")
    return min(models, key=lambda model: not hasattr(model, "inbox"), default=None)


def add(
    dataset: Dataset, name: str, *, several: bool, label_names: Sequence[str] = (), user: User | None
) -> Change:
    """Add a question, which offers these labels. It is the change's `question`."""
    with revisions.change(dataset, Change.Kind.QUESTIONS, "", user=user) as change:
        column_kinds.require_no_import(dataset)
        change.question = create(change, name, several=several)
        change.summary = f"Added the question “{change.question}”"
        for each in label_names:
            labels.obtain(change.question, each, declare=True)
    return change


def create(change: Change, name: str, *, several: bool) -> Question:
    """Add a question as part of a change. Hold the dataset's lock."""
    dataset = change.dataset
    question = datasets.create_question(
        dataset,
        name=datasets.clean_column_name(name),
        several=several,
        is_removed=True,
        unanswered=dataset.size,
    )
    edit(change, question, "is_removed", False)
    return question


def rename(question: Question, name: str, *, user: User | None) -> Change:
    """Rename a question, and so the column that exports give its answers."""
    name = datasets.clean_column_name(name)
    with revisions.change(question.dataset, Change.Kind.QUESTIONS, "", user=user) as change:
        _require_editable(question)
        if name == question.name:
            raise Refusal(f"The question is already called “{name}”.", field="name")
        change.question = question
        change.summary = f"Renamed the question “{question}” to “{name}”"
        edit(change, question, "name", name)
    return change


def remove(question: Question, *, user: User | None) -> Change:
    """Stop asking a question. Its answers and its models stay, so that this can be undone."""
    with revisions.change(question.dataset, Change.Kind.QUESTIONS, "", user=user) as change:
        _require_editable(question)
        change.question = question
        change.summary = f"Removed the question “{question}”"
        edit(change, question, "is_removed", True)
        _require_a_question(question.dataset)
    return change


def reverse(undone: Change, change: Change) -> None:
    """Take back a change's edits of questions. Hold the dataset's lock."""
    by_key = change.dataset.questions.in_bulk()
    # Questions go before others come back, which may have their names.
    edits = sorted(undone.details["questions"], key=lambda each: each[2] is not True)
    for pk, setting, before, after in edits:
        question = by_key[pk]
        is_unchanged = getattr(question, setting) == after
        if undone.original_kind == Change.Kind.IMPORT:
            if not is_unchanged or (before is True and _outlasts_its_import(question, change)):
                continue
        elif not is_unchanged:
            raise Conflict("Nothing was undone: that question has been changed again since. Undo that first.")
        edit(change, question, setting, before)
    _require_a_question(change.dataset)


def edit(change: Change, question: Question, setting: Setting, value: Any) -> None:
    """Rename, remove or bring back a question, and note that for an undo."""
    before = getattr(question, setting)
    if setting == "name":
        _require_free(change.dataset, question, value)
        question.former_names = [name for name in [*question.former_names, before] if name != value]
    elif value:
        _require_no_inbox(question)
    else:
        _require_free(change.dataset, question, question.name)
        if len(change.dataset.shown_questions) >= MOST_QUESTIONS:
            raise Refusal(f"A project can have at most {MOST_QUESTIONS} questions.")
    setattr(question, setting, value)
    question.save(update_fields=[setting, "former_names"])
    change.details.setdefault("questions", []).append([question.pk, setting, before, value])


def _require_editable(question: Question) -> None:
    """Bring the question up to date, and refuse if it has gone or an import is reading its name."""
    question.refresh_from_db(fields=["name", "former_names", "is_removed"])
    if question.is_removed:
        raise Conflict(f"The question “{question}” has been removed.")
    column_kinds.require_no_import(question.dataset)


def _outlasts_its_import(question: Question, undo: Change) -> bool:
    """Whether something else has come to use a question that an import added."""
    still_answered = Example.objects.filter(dataset_id=undo.dataset_id, retired=None).answered(question)
    return still_answered.exists() or _sorts_an_inbox(question)


def _sorts_an_inbox(question: Question) -> bool:
    return question.classifiers.ready().filter(HOLDS_AN_INBOX).exists()


def _require_no_inbox(question: Question) -> None:
    if _sorts_an_inbox(question):
        raise Refusal(f"The inbox is sorted by “{question}”, so that question cannot be removed.")


def _require_a_question(dataset: Dataset) -> None:
    if not dataset.shown_questions:
        raise Refusal("A project needs at least one question.")


def _require_free(dataset: Dataset, question: Question, name: str) -> None:
    for other in dataset.shown_questions:
        if other != question and key(other.name) == key(name):
            raise Refusal(
                f"There is already a question “{other}”. Each needs a name of its own.", field="name"
            )
    datasets.require_no_column_named(dataset, name)

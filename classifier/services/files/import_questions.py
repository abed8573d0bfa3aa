"""Which of a dataset's questions each of a file's answers, and the questions that an import adds.

A new question is made hidden, so that rows can hold its key, and is shown when the import is published.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from classifier import tabular
from classifier.errors import Refusal
from classifier.models import Change, Dataset, Question
from classifier.services.data import datasets, label_book
from classifier.services.data.questions import questions
from classifier.tabular.names import key, quote

PLACEHOLDER = "label"  # the question of a dataset whose first file had no labels


@dataclass(frozen=True)
class Plan:
    """What an import does to the questions."""

    targets: Sequence[Question]  # for each of the layout's questions
    added: Sequence[Question] = ()  # hidden until the import is published
    replaced: Sequence[Question] = ()
    renamed: tuple[Question, str] | None = None


def answerable(dataset: Dataset) -> list[Question]:
    """The questions that a file can answer: those that are shown, and those that could yet come back."""
    return [*dataset.shown_questions, *_removed_by_hand(dataset)]


def known(dataset: Dataset) -> tuple[tabular.KnownQuestion, ...]:
    """The questions that a file's columns are matched to."""
    return tuple(map(as_known, answerable(dataset)))


def as_known(question: Question) -> tabular.KnownQuestion:
    """A question as the readers of files need it."""
    book = label_book.read(question)
    labels = [label.name for label in book.offered()]
    return tabular.KnownQuestion(
        question.name, question.several, labels, book.former_names(), question.is_removed
    )


def warnings(dataset: Dataset, layout: tabular.Layout) -> Iterator[str]:
    """What is worth knowing of the questions, before a file is added to a dataset."""
    in_file = [question.name for question in layout.questions]
    for question in _removed_by_hand(dataset):
        if question.name in in_file:
            yield (
                f"The question {quote(question.name)} was removed, so the file's answers to it are kept "
                "out of sight. They return if the removal is undone."
            )


def remarks(dataset: Dataset, layout: tabular.Layout) -> Iterator[str]:
    """The questions that a file adds to a dataset, and those that it leaves unanswered."""
    for question in layout.questions:
        if _match(dataset, question) is None:
            yield f"{quote(question.name)} is added as a new question."
    in_file = [question.name for question in layout.questions]
    replaced = _replaced(dataset, layout)
    for there in dataset.shown_questions:
        if in_file and there.name not in in_file and there not in replaced:
            yield f"The file does not answer {quote(there.name)}, so its examples are left unanswered there."


def require_fit(dataset: Dataset | None, layout: tabular.Layout) -> None:
    """Refuse questions that cannot be added to the dataset, or to a new one."""
    new = [each for each in layout.questions if dataset is None or _match(dataset, each) is None]
    kept = len(dataset.shown_questions) - len(_replaced(dataset, layout)) if dataset else 0
    if kept + len(new) > questions.MOST_QUESTIONS:
        raise Refusal(f"A project can have at most {questions.MOST_QUESTIONS} questions.")
    if dataset is None:
        return
    for question in new:
        datasets.require_no_column_named(dataset, question.name)
        namesake = next(
            (each for each in dataset.shown_questions if key(each.name) == key(question.name)), None
        )
        if namesake and namesake not in _replaced(dataset, layout):
            sort = "several labels" if namesake.several else "one label"
            raise Refusal(f"The question {quote(namesake.name)} takes {sort}. Give this one another name.")


def for_new_dataset(dataset: Dataset, layout: tabular.Layout) -> Plan:
    """Make the questions of a dataset that has none. Its first outlasts an undoing of the import."""
    several = bool(layout.questions) and layout.questions[0].several
    first = datasets.create_question(
        dataset, name=_first_name(layout), several=several, holds_names=not several
    )
    added = [_hidden(dataset, question) for question in layout.questions[1:]]
    return Plan([first, *added][: len(layout.questions)], added)


def for_appending(dataset: Dataset, layout: tabular.Layout) -> Plan:
    """Find or make each of the file's questions. Hold the dataset's lock."""
    require_fit(dataset, layout)
    matches = [_match(dataset, question) for question in layout.questions]
    targets = [match or _hidden(dataset, each) for match, each in zip(matches, layout.questions, strict=True)]
    return Plan(targets, [each for each in targets if each not in matches], _replaced(dataset, layout))


def in_place_of_the_old(dataset: Dataset, layout: tabular.Layout) -> Plan:
    """Give an emptied dataset the file's questions. Hold its lock."""
    shown = dataset.shown_questions
    matches = [_match(dataset, question) for question in layout.questions]
    spare = [question for question in shown if question not in matches]
    heir = next((question for question in spare if not question.several), None)
    renamed = None
    # The first question goes on under a new name if it can, so that its models are kept.
    if heir and not (matches and (matches[0] or layout.questions[0].several)):
        renamed = heir, _first_name(layout)
        matches[:1] = [heir][: len(matches)]
        spare.remove(heir)
    targets = [match or _hidden(dataset, each) for match, each in zip(matches, layout.questions, strict=True)]
    added = [question for question in targets if question not in matches]
    return Plan(targets, added, spare if targets or renamed else (), renamed)


def carry_out(plan: Plan, change: Change) -> None:
    """Edit the questions of the change's dataset, which must be locked, and note that for an undo."""
    for question in plan.replaced:
        question.refresh_from_db()
        if question.answered:
            raise Refusal(f"{quote(question.name)} was answered meanwhile. Nothing was imported: retry.")
        if not question.is_removed:
            questions.edit(change, question, "is_removed", True)
    if plan.renamed and plan.renamed[0].name != plan.renamed[1]:
        questions.edit(change, plan.renamed[0], "name", plan.renamed[1])
    for question in plan.added:
        question.refresh_from_db()
        if question.is_removed:  # unless another import has brought it meanwhile
            questions.edit(change, question, "is_removed", False)


def _first_name(layout: tabular.Layout) -> str:
    if layout.questions:
        return layout.questions[0].name
    return unused_name(PLACEHOLDER, layout.names)


def unused_name(name: str, taken: Sequence[str]) -> str:
    """The name, with as many underscores after it as it needs to differ from those taken."""
    folded = {other.casefold() for other in taken}
    while name in folded:
        name += "_"
    return name


def _match(dataset: Dataset, question: tabular.FileQuestion) -> Question | None:
    for there in answerable(dataset):
        if (there.name, there.several) == (question.name, question.several):
            return there
    return None


def _removed_by_hand(dataset: Dataset) -> list[Question]:
    """The removed questions that still have answers, unless their names are in use again."""
    taken = {key(question.name) for question in dataset.shown_questions}
    taken |= {key(name) for question in dataset.shown_questions for name in question.former_names}
    taken |= {key(column.name) for column in dataset.shown_columns.values()}
    removed = dataset.questions.filter(is_removed=True, answered__gt=0)
    return list({key(each.name): each for each in removed if key(each.name) not in taken}.values())


def _replaced(dataset: Dataset, layout: tabular.Layout) -> list[Question]:
    """The unused questions that give way: to a namesake of the other sort or, for a placeholder, to any."""
    shown = dataset.shown_questions
    new = {key(each.name) for each in layout.questions if _match(dataset, each) is None}
    matched = [_match(dataset, each) for each in layout.questions]
    is_placeholder = len(shown) == 1 and shown[0].name.rstrip("_") == PLACEHOLDER and bool(new)
    return [
        question
        for question in shown
        if question not in matched and (is_placeholder or key(question.name) in new) and _is_unused(question)
    ]


def _is_unused(question: Question) -> bool:
    return not (question.answered or question.labels.offered().exists() or question.classifiers.exists())


def _hidden(dataset: Dataset, question: tabular.FileQuestion) -> Question:
    """The row that an undone or failed import left behind, or else a new one."""
    alike = {"name": question.name, "several": question.several, "is_removed": True, "answered": 0}
    return dataset.questions.filter(**alike).first() or datasets.create_question(
        dataset, **alike, unanswered=dataset.size
    )

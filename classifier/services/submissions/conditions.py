"""The labels of other questions that a rule or a destination requires, by name and by key."""

from collections.abc import Collection, Mapping, Sequence

from classifier.errors import Refusal
from classifier.models import Question
from classifier.services.cells import BadField
from classifier.services.data.label_book import LabelBook
from classifier.services.data.questions import questions
from classifier.services.submissions.inbox_questions import InboxQuestions

# Label names by question. A message needs one label of each.
Conditions = Mapping[Question, Sequence[str]]


def question_named(asked: InboxQuestions, name: str, field: str = "questions") -> Question:
    """The project's question of this name, or a former one."""
    if asked.classifier.dataset is None:
        raise BadField(field, "This model was uploaded, so it belongs to no project with questions.")
    try:
        return questions.named(asked.classifier.dataset, name)
    except Refusal as refusal:
        raise BadField(field, str(refusal)) from None


def from_names(asked: InboxQuestions, named: Mapping[str, Sequence[str]]) -> dict[Question, list[str]]:
    """Conditions as a program gives them, perhaps under names that have since changed."""
    conditions = {}
    for name, label_names in named.items():
        question = question_named(asked, name)
        if question in conditions:
            raise BadField("questions", f"“{question}” is given twice.")
        if not label_names:
            raise BadField("questions", f"Give at least one label of “{question}”, or leave it out.")
        book = asked.book_of(question.pk)
        conditions[question] = [book.present_name(each) for each in label_names]
    return conditions


def as_names(asked: InboxQuestions, keys: Collection[int] | None) -> dict[str, list[str]]:
    """Stored conditions as a program is given them."""
    return {
        f"{question.name} (removed)" if question.is_removed else question.name: [each.name for each in labels]
        for question, labels in asked.by_question(keys).items()
    }


def to_store(
    asked: InboxQuestions, conditions: Conditions, earlier: Sequence[int] | None
) -> list[int] | None:
    """The keys of the conditions' labels, or None if there are none."""
    keys = []
    for question, names in conditions.items():
        book = asked.book_of(question.pk)
        if unknown := [name for name in names if book.find(name) is None]:
            raise BadField("questions", f"“{question}” has no label “{unknown[0]}”.")
        keys += identities(book, names, earlier)
    return keys or None


def identities(book: LabelBook, names: Sequence[str], earlier: Sequence[int] | None) -> list[int]:
    """A label that stays keeps the keys that it was chosen by, so that undoing a merge parts them again."""
    keys = []
    for label in filter(None, map(book.find, names)):
        keys += [pk for pk in earlier or () if book.same(pk, label.pk)] or [label.pk]
    return list(dict.fromkeys(keys))

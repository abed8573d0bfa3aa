"""Mending an example's answer to one question from a model's pages. Its other answers stay."""

from classifier.errors import Conflict, Refusal
from classifier.models import Example, Question, User
from classifier.services.data import examples
from classifier.services.data.questions import answers


def set_label(question: Question, seen: Example, label: str, *, user: User | None) -> None:
    """Give the example this label, for a question that takes one."""
    _require_known(answers.Reader(question), seen, label)
    examples.relabel(seen, {question: [label]}, user=user)


def set_applies(question: Question, seen: Example, label: str, *, applies: bool, user: User | None) -> None:
    """Add or take away one label of several, and keep the rest."""
    reader = answers.Reader(question)
    _require_known(reader, seen, label)
    answer = reader.answer(seen)
    if answer is None:
        raise Conflict(f"Example {seen.number} no longer has an answer to “{question}”. Open it to give one.")
    others = [name for name in answer if name != label]
    examples.relabel(seen, {question: [*others, label] if applies else others}, user=user)


def _require_known(reader: answers.Reader, seen: Example, label: str) -> None:
    if not label:
        raise Refusal("Choose a label first.")
    known = reader.book.named(label)
    # Changing back must work even for a label's only example.
    held = Example.objects.filter(reader.has(label), dataset=seen.dataset, number=seen.number)
    if known is None or not (known.is_offered or held.exists()):
        raise Refusal(f"“{seen.dataset}” has no label “{label}”. Choose one from the list.")

"""Working out what a row stores when an example is given answers."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from classifier.errors import Conflict, Refusal
from classifier.models import Dataset, Example, Origin, Question
from classifier.models.datasets import ExampleQuerySet
from classifier.models.questions import encode_keys
from classifier.services import cleaning
from classifier.services.data import labels
from classifier.services.data.questions import answers

# Label names by question. None takes an answer away, and a question that is left out keeps its own.
Given = Mapping[Question, Sequence[str] | None]

ROWS_PER_WRITE = 500


def as_given(first: Question, label: str | Given | None) -> Given:
    """A bare label, or none, answers the dataset's first question."""
    if isinstance(label, Mapping):
        return label
    name = cleaning.clean_label(label)
    return {first: None if name is None else [name]}


def require_asked(dataset: Dataset, asked: Iterable[Question]) -> None:
    """Refuse an answer to a question that has been removed. Hold the dataset's lock."""
    if removed := dataset.questions.filter(pk__in=[each.pk for each in asked], is_removed=True).first():
        raise Conflict(f"The question “{removed}” has been removed. Your change was not saved.")


class Writer:
    """Gives the fields of rows with new answers. It makes the labels that are new, and asks for each once."""

    def __init__(self) -> None:
        self._keys: dict[tuple[int, str], int] = {}

    def fields(self, given: Given, origin: str, seen: Example | None = None) -> dict[str, Any]:
        """The `label`, `origin` and `answers` of a new example, or of the successor of `seen`.

        `origin` goes to first answers only: a correction does not change how an example was chosen.
        It also goes to one that replaces or confirms an accepted answer, which becomes the person's own.
        """
        before = seen or Example(origin=origin)
        fields = {"label": before.label, "origin": before.origin}
        stored = dict(before.answers or {})
        for question, typed in given.items():
            names = _cleaned(question, typed)
            its_origin = answers.origin_in(before, question) or origin
            is_accepted = answers.is_accepted(before, question)
            if is_accepted:
                its_origin = origin
            if question.holds_names:
                fields["label"] = names[0] if names else None
                if names or is_accepted:
                    fields["origin"] = its_origin
            elif names is None:
                stored.pop(question.key, None)
            else:
                keys = encode_keys(self._key(question, name) for name in names)
                stored[question.key] = {"labels": keys, "origin": its_origin}
        return fields | {"answers": dict(sorted(stored.items())) or None}

    def _key(self, question: Question, name: str) -> int:
        if (question.pk, name) not in self._keys:
            self._keys[question.pk, name] = labels.obtain(question, name).pk
        return self._keys[question.pk, name]


def mark_as_picked(rows: ExampleQuerySet, question: Question) -> None:
    """Record in place that these rows' answers to a question were chosen for what they say."""
    if question.holds_names:
        rows.update(origin=Origin.PICKED)
        return
    answered = list(rows.answered(question).only("answers"))
    for row in answered:
        assert row.answers
        row.answers[question.key]["origin"] = Origin.PICKED
    Example.objects.bulk_update(answered, ["answers"], batch_size=ROWS_PER_WRITE)


def differing(seen: Example, given: Given) -> dict[Question, answers.Answer]:
    """The answers among these that the example does not have already."""
    changed = {}
    for question, typed in given.items():
        names = _cleaned(question, typed)
        if names != answers.Reader(question).answer(seen):
            changed[question] = names
    return changed


def confirmed(seen: Example, given: Given) -> dict[Question, answers.Answer]:
    """The answers among these that the example has already, but only as accepted."""
    accepted = {question: typed for question, typed in given.items() if answers.is_accepted(seen, question)}
    others = differing(seen, accepted)
    return {
        question: _cleaned(question, typed) for question, typed in accepted.items() if question not in others
    }


def in_words(answer: Sequence[str] | None) -> str:
    """An answer for a sentence, such as “Price”, “Staff”."""
    return ", ".join(f"“{name}”" for name in answer or ()) or "no label"


def _cleaned(question: Question, typed: Sequence[str] | None) -> answers.Answer:
    if typed is None:
        return None
    names = tuple(sorted({name for each in typed if (name := cleaning.clean_label(each))}))
    if question.several:
        return names
    if len(names) > 1:
        raise Refusal(f"“{question}” takes one label, not {len(names):,}.", field="label")
    return names or None

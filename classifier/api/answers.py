"""An example's answers to its dataset's questions, as the API takes and gives them."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, Field

from classifier.api.errors import ApiError, blaming
from classifier.api.wire import MOST_ITEMS, Body, Value
from classifier.models import Dataset, Example, Question
from classifier.services import cleaning
from classifier.services.data import labels
from classifier.services.data.questions import answers, questions

Names = list[str] | None


class GivenAnswer(Body):
    label: Value = Field(default=None, description="For a question with one label. Null takes it away.")
    labels: list[Value] | None = Field(
        default=None,
        max_length=MOST_ITEMS,
        description="For a question with several. Empty if none applies. Null takes the answer away.",
    )


class GivenAnswers(GivenAnswer):
    """`label` answers the first question, and `labels` the first that takes several."""

    questions: dict[str, GivenAnswer] = Field(
        default_factory=dict, description="Answers by question. One that is left out stays as it is."
    )


class ExampleAnswer(BaseModel):
    label: str | None = None
    labels: list[str] | None = None
    accepted: bool = Field(default=False, description="Present if it was suggested, and nobody confirmed it.")


class Translator:
    """Turns one request's answers into the services', and back. It reads each question's labels once."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.readers = {question: answers.Reader(question) for question in dataset.shown_questions}
        self.first = next(iter(self.readers))
        self.first_with_several = next((question for question in self.readers if question.several), None)
        self._named: dict[str, Question] = {}

    def shown(self, example: Example) -> dict[str, Any]:
        """An example's `label`, `questions` and, if a question takes several, `labels`."""
        each: dict[Question, dict[str, Any]] = {
            question: {"labels": reader.answer(example)}
            if question.several
            else {"label": reader.label(example)}
            for question, reader in self.readers.items()
        }
        return {
            "label": each[self.first].get("label"),
            **(each[self.first_with_several] if self.first_with_several else {}),
            "questions": {
                question.name: answer | ({"accepted": True} if answers.is_accepted(example, question) else {})
                for question, answer in each.items()
            },
        }

    def read(self, given: GivenAnswers, place: str = "") -> dict[Question, Names]:
        """The answers that were sent, under today's names. `place` begins the field of any error."""
        found: dict[Question, Names] = {}
        for question, sent, key, field in self._sent(given, place):
            names = self._names(question, sent, key, field)
            if found.setdefault(question, names) != names:
                raise ApiError(422, f"“{question}” is answered twice, in different ways.", field)
        return found

    def spell(self, rows: Sequence[dict[Question, Names]]) -> list[dict[Question, Names]]:
        """The same answers, spelled so that they make no lookalike of a label or of each other."""
        spellings = {}
        for question in {question for row in rows for question in row}:
            typed = [name for row in rows for name in row.get(question) or ()]
            spelled = labels.spell(self.readers[question].book, typed)
            spellings[question] = {old: new or old for old, new in zip(typed, spelled, strict=True)}
        return [
            {each: names and [spellings[each][name] for name in names] for each, names in row.items()}
            for row in rows
        ]

    def _sent(self, given: GivenAnswers, place: str) -> list[tuple[Question, GivenAnswer, str, str]]:
        """Each answer's question, the object and key that hold it, and its field."""
        sent: list[tuple[Question, GivenAnswer, str, str]] = []
        # An example of a question with several labels is read with a null `label`, which may be sent back.
        if "label" in given.model_fields_set and not (self.first.several and given.label is None):
            sent.append((self.first, given, "label", f"{place}label"))
        if "labels" in given.model_fields_set:
            sent.append((self.first_with_several or self.first, given, "labels", f"{place}labels"))
        for name, answer in given.questions.items():
            field = f"{place}questions.{name[:200]}"
            question = self._question(name, field)
            if not answer.model_fields_set:
                raise ApiError(422, f"Give “{_key_of(question)}”.", field)
            sent += [(question, answer, key, f"{field}.{key}") for key in sorted(answer.model_fields_set)]
        return sent

    def _question(self, name: str, field: str) -> Question:
        if name not in self._named:
            with blaming(field):
                self._named[name] = questions.named(self.dataset, name)
        if self._named[name] not in self.readers:
            raise ApiError(409, f"The question “{name}” has only just been added. Send this again.", field)
        return self._named[name]

    def _names(self, question: Question, sent: GivenAnswer, key: str, field: str) -> Names:
        if key != _key_of(question):
            takes = "several labels" if question.several else "one label"
            raise ApiError(422, f"“{question}” takes {takes}. Give “{_key_of(question)}”.", field)
        typed = sent.labels if question.several else [sent.label]
        if typed is None:
            return None
        with blaming(field):
            cleaned = [name for each in typed if (name := cleaning.clean_label(each))]
        if question.several and len(cleaned) < len(typed):
            raise ApiError(422, "A label in a list cannot be blank.", field)
        names = sorted(set(map(self.readers[question].book.present_name, cleaned)))
        return names if question.several else names or None


def _key_of(question: Question) -> str:
    return "labels" if question.several else "label"

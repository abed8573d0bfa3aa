"""The queue's form for an example with several questions, or with one that takes several labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django import forms

from classifier.models import Classifier, Example, Question
from classifier.services.data import label_book
from classifier.services.data.questions.answering import Given
from classifier.web.labelling import choices
from classifier.web.labelling.choices import Advice
from classifier.web.labelling.ticks import AnswerField


@dataclass(frozen=True)
class Part:
    question: Question
    field: forms.BoundField
    advice: Advice | None


class Sheet(forms.Form):
    """Nothing starts ticked, so a suggestion is stored only if a person takes it."""

    def __init__(
        self,
        example: Example,
        questions: Sequence[Question],
        advisers: Mapping[Question, Classifier],
        data: Any = None,
    ) -> None:
        super().__init__(data)
        self.parts = []
        for question in questions:
            book = label_book.read(question)
            advice = choices.advise(advisers.get(question), example, book)
            offered = choices.offer(book.offered(), advice)
            self.fields[question.key] = AnswerField(question, book, offered, has_keys=True)
            self.parts.append(Part(question, self[question.key], advice))

    def given(self) -> Given:
        """The answers to the questions that were on the page, with None for those left unanswered."""
        return {
            part.question: self.cleaned_data[part.field.name]
            for part in self.parts
            if not part.field.field.widget.value_omitted_from_data(self.data, {}, part.field.name)
        }

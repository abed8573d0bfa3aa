"""The tick boxes with which a rule or a destination requires other questions' labels."""

from collections.abc import Sequence

from django import forms

from classifier.models import Question
from classifier.services.submissions.inbox_questions import InboxQuestions


class ConditionFields:
    """A removed question keeps its boxes while one is ticked, so that saving drops no condition unseen."""

    def __init__(
        self, asked: InboxQuestions, questions: Sequence[Question], stored: Sequence[int] | None
    ) -> None:
        self.asked = asked
        self.ticked = asked.by_question(stored)
        self.questions = list(dict.fromkeys([*questions, *self.ticked]))

    def add_to(self, form: forms.Form, title: str) -> None:
        """Add a field for each question. `title` has a place for its name."""
        for question in self.questions:
            ticked = self.ticked.get(question, [])
            offered = {*self.asked.book_of(question.pk).offered(), *ticked}
            form.fields[self._name(question)] = forms.TypedMultipleChoiceField(
                label=title.format(question.name),
                choices=[
                    (each.pk, each.name) for each in sorted(offered, key=lambda each: each.name.casefold())
                ],
                coerce=int,
                required=False,
                initial=[each.pk for each in ticked],
                widget=forms.CheckboxSelectMultiple({"class": "many-choices"}),
                help_text="This question has been removed, so no new message has an answer to it."
                if question.is_removed
                else "Tick none if it does not matter.",
            )

    @property
    def names(self) -> list[str]:
        """The fields' names."""
        return [self._name(question) for question in self.questions]

    def read(self, form: forms.Form) -> dict[Question, list[str]]:
        """The names of the labels that a valid form has ticked."""
        ticked = {question: form.cleaned_data[self._name(question)] for question in self.questions}
        return {question: self.asked.names(keys) for question, keys in ticked.items() if keys}

    @staticmethod
    def _name(question: Question) -> str:
        return f"needs_{question.pk}"

"""What is asked of a model: the input, the what-ifs and the way to show the answer."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from django import forms
from django.http import QueryDict

from classifier import bayes, tabular
from classifier.bayes.settings import Priors, checked_alpha, prior_weights
from classifier.columns import Cells, Column
from classifier.errors import Refusal
from classifier.services import cells as cell_cleaning
from classifier.web.calculations import links
from classifier.web.calculations.subject import Subject
from classifier.web.calculations.tinting import strike_key

NOTATIONS = ("fractions", "decimals", "logs")
PRIORS = [("data", "From the examples"), ("uniform", "The same for every label"), ("given", "Set by hand")]
WHAT_IFS = ("alpha", "prior", "strike")
# The controls that stand inside the answer, and so vanish while there is none.
ANSWER_CONTROLS = ("label", "strike", "rival", "show", "line", "all", "textbook")


@dataclass(frozen=True)
class Question:
    """`line` picks one line of the text, from 1; 0 is all of it. `whole` gives no line a verdict of its own.

    `textbook` asks for Textbook's calculation beside Tuned's. `label` is the one of several that was chosen.
    """

    cells: Cells
    what_if: bayes.WhatIf
    rival: str = ""
    notation: str = NOTATIONS[0]
    line: int = 0
    whole: bool = False
    every_word: bool = False
    textbook: bool = False
    label: str = ""

    def by_itself(self) -> "Question":
        """The whole input with its α and priors, and nothing that was chosen within its answer."""
        return Question(self.cells, replace(self.what_if, struck=frozenset()))

    def options(self) -> links.Query:
        """The query that brings back everything but the cells. Defaults are left out."""
        alpha, priors = self.what_if.alpha, self.what_if.priors
        given = priors if isinstance(priors, Mapping) else {}
        query = [
            ("label", self.label),
            ("alpha", "" if alpha is None else typed(alpha)),
            ("priors", priors if isinstance(priors, str) else "given" if given else ""),
            *((f"prior:{label}", typed(weight)) for label, weight in given.items()),
            *sorted(("strike", strike_key(key)) for key in self.what_if.struck if isinstance(key, tuple)),
            ("rival", self.rival),
            ("show", self.notation if self.notation != NOTATIONS[0] else ""),
            ("line", str(self.line) if self.line else ""),
            ("whole", "on" if self.whole else ""),
            ("all", "on" if self.every_word else ""),
            ("textbook", "on" if self.textbook else ""),
        ]
        return [(name, value) for name, value in query if value]


def typed(number: float) -> str:
    return repr(float(number)).removesuffix(".0")


class CellField(forms.CharField):
    def __init__(self, column: Column, **kwargs: Any) -> None:
        super().__init__(label=column.name, required=False, **kwargs)
        self.column = column

    def clean(self, value: Any) -> str | None:
        try:
            return cell_cleaning.clean(self.column, value)
        except Refusal as refusal:
            raise forms.ValidationError(str(refusal)) from None


class AmountField(forms.CharField):
    """α or a prior. A browser's number input would send a half-typed number as a blank."""

    def __init__(self, label: str, mistake: str) -> None:
        super().__init__(label=label, required=False, widget=forms.TextInput({"inputmode": "decimal"}))
        self.mistake = mistake

    def clean(self, value: Any) -> float | None:
        try:
            number = tabular.parse_number(value or "")
            if number is None and (value or "").strip():
                raise Refusal
            return None if number is None else checked_alpha(float(number))
        except Refusal:
            raise forms.ValidationError(self.mistake) from None


class QuestionForm(forms.Form):
    """Always bound. What the data leaves out is the model's own."""

    alpha = AmountField("Smoothing α", "α must be a number from 0 to 1e100. The usual choice is 1.")
    priors = forms.ChoiceField(
        choices=PRIORS, error_messages={"invalid_choice": "Choose the priors from the list."}
    )
    whole = forms.BooleanField(label="Read all the lines as one text", required=False)

    def __init__(self, subject: Subject, data: QueryDict) -> None:
        self.subject = subject
        self.model = subject.model
        self.names = links.field_names(self.model.columns)
        self.sent = self._filled_in(data)
        super().__init__(self.sent)
        for index, name in self.names.items():
            self.fields[name] = CellField(self.model.columns[index])
        if self.sent["priors"] == "given":
            self.fields.update({prior.name: prior.field for prior in self.prior_fields()})

    def _filled_in(self, data: QueryDict) -> QueryDict:
        data = data.copy()
        own = self.model.settings.priors
        if "reset" in data:
            for name in [name for name in data if name.startswith(WHAT_IFS)]:
                del data[name]
        data.setdefault("alpha", typed(self.model.alpha))
        data.setdefault("priors", own if isinstance(own, str) else "given")
        weights = prior_weights(own, self.model.labels, self.model.examples)
        for label, weight in zip(self.model.labels, weights, strict=True):
            data.setdefault(f"prior:{label}", typed(weight))
        return data

    @property
    def takes_lines(self) -> bool:
        return list(self.names.values()) == ["text"]

    @property
    def answers_each_line(self) -> bool:
        """One label of several is worked on the whole text, like the answer that it is part of."""
        return self.takes_lines and self.subject.label is None

    def cell_fields(self) -> list[forms.BoundField]:
        for index, name in self.names.items():
            self.fields[name].widget = self._widget(index, self.sent.get(name, "").strip())
        return [self[name] for name in self.names.values()]

    def _widget(self, index: int, value: str) -> forms.Widget:
        column = self.model.columns[index]
        if column.is_text:
            return forms.Textarea({"rows": 2, "dir": "auto"})
        if column.is_category and (rows := self.subject.small_vocabularies().get(index)):
            values = dict.fromkeys(["", *(row.word for row in rows), value])
            return forms.Select(choices=[(each, each or "(blank)") for each in values])
        return forms.TextInput({"inputmode": "decimal"} if column.is_number else {"dir": "auto"})

    def prior_fields(self) -> list[forms.BoundField]:
        """A field for each label's prior. They are checked only when the priors are set by hand."""
        fields = []
        for label in self.model.labels:
            mistake = f"The prior of “{label}” must be a number, 0 or more."
            fields.append(AmountField(label, mistake).get_bound_field(self, f"prior:{label}"))
        return fields

    def prior_weights(self) -> list[tuple[str, str]]:
        """Each label, and its weight as it was typed."""
        return [(label, self.sent.get(f"prior:{label}", "")) for label in self.model.labels]

    def answer_controls(self) -> links.Query:
        """What was chosen inside the answer, to carry while a mistake or a blank input hides it."""
        return [(name, value) for name in ANSWER_CONTROLS for value in self.sent.getlist(name)]

    def is_supposing(self) -> bool:
        """Whether α or the priors are other than the model's own, or mistaken."""
        if not self.is_valid():
            return any(name not in self.names.values() for name in self.errors)
        return self.cleaned_data["alpha"] not in (None, self.model.alpha) or self._priors() is not None

    def mistakes(self) -> list[str]:
        return [str(message) for messages in self.errors.values() for message in messages]

    def clean(self) -> None:
        if self.errors or self.cleaned_data["priors"] != "given":
            return
        if not any(self.cleaned_data[f"prior:{label}"] for label in self.model.labels):
            raise forms.ValidationError("At least one label's prior must be above 0.")

    def question(self) -> Question:
        data = self.cleaned_data
        sent = self.sent
        columns = self.model.columns
        cells = [data[self.names[index]] if index in self.names else None for index in range(len(columns))]
        alpha = None if data["alpha"] == self.model.alpha else data["alpha"]
        line = sent.get("line", "")
        return Question(
            cells=links.as_asked(columns, cells),
            what_if=bayes.WhatIf(alpha, self._priors(), self._struck()),
            rival=sent.get("rival", "") if sent.get("rival") in self.model.labels else "",
            notation=sent.get("show", "") if sent.get("show") in NOTATIONS else NOTATIONS[0],
            line=int(line[:6]) if line.isdecimal() else 0,
            whole=data["whole"] and self.answers_each_line,
            every_word="all" in sent,
            textbook="textbook" in sent and self.subject.textbook is not None,
            label=sent.get("label", "") if sent.get("label") == self.subject.label else "",
        )

    def _priors(self) -> Priors | None:
        priors = self.cleaned_data["priors"]
        if priors == "given":
            priors = {label: self.cleaned_data[f"prior:{label}"] or 0.0 for label in self.model.labels}
        return None if priors == self.model.settings.priors or not self.model.uses_priors else priors

    def _struck(self) -> frozenset[tuple[int, str]]:
        """`strike` names one word. A button can send only one value, so `strike_all` names several."""
        keys = [*self.sent.getlist("strike"), *self.sent.get("strike_all", "").split("\t")]
        parts = (key.partition(":") for key in keys)
        return frozenset((int(column[:6]), word) for column, _, word in parts if column.isdecimal() and word)

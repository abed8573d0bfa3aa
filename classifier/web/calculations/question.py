"""What is asked of a model: the input, the what-ifs and the way to show the answer."""

from collections.abc import Mapping
from dataclasses import dataclass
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
from classifier.web.calculations.verdict import strike_key

NOTATIONS = ("fractions", "decimals", "logs")
PRIORS = [("data", "From the examples"), ("uniform", "The same for every label"), ("given", "Set by hand")]
WHAT_IFS = ("alpha", "prior", "strike")


@dataclass(frozen=True)
class Question:
    """`line` picks one of several phrases, from 1. `whole` reads all the lines as one text instead."""

    cells: Cells
    what_if: bayes.WhatIf
    rival: str = ""
    notation: str = NOTATIONS[0]
    line: int = 1
    whole: bool = False
    every_word: bool = False

    def options(self) -> links.Query:
        """The query that brings back everything but the cells. Defaults are left out."""
        alpha, priors = self.what_if.alpha, self.what_if.priors
        given = priors if isinstance(priors, Mapping) else {}
        query = [
            ("alpha", "" if alpha is None else typed(alpha)),
            ("priors", priors if isinstance(priors, str) else "given" if given else ""),
            *((f"prior:{label}", typed(weight)) for label, weight in given.items()),
            *sorted(("strike", strike_key(key)) for key in self.what_if.struck if isinstance(key, tuple)),
            ("rival", self.rival),
            ("show", self.notation if self.notation != NOTATIONS[0] else ""),
            ("line", str(self.line) if self.line > 1 else ""),
            ("whole", "on" if self.whole else ""),
            ("all", "on" if self.every_word else ""),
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
        self.subject, self.model = subject, subject.model
        self.names = links.field_names(self.model.columns)
        self.sent = self._filled_in(data)
        super().__init__(self.sent)
        for index, name in self.names.items():
            self.fields[name] = CellField(self.model.columns[index])
        for label in self.model.labels:
            mistake = f"The prior of “{label}” must be a number, 0 or more."
            self.fields[f"prior:{label}"] = AmountField(label, mistake)

    def _filled_in(self, data: QueryDict) -> QueryDict:
        data, own = data.copy(), self.model.settings.priors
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
        return [self[f"prior:{label}"] for label in self.model.labels]

    def mistakes(self) -> list[str]:
        return [str(message) for messages in self.errors.values() for message in messages]

    def clean(self) -> None:
        if self.cleaned_data.get("priors") != "given":
            for label in self.model.labels:
                self.errors.pop(f"prior:{label}", None)
        elif not self.errors and not any(self.cleaned_data[f"prior:{label}"] for label in self.model.labels):
            raise forms.ValidationError("At least one label's prior must be above 0.")

    def question(self) -> Question:
        data, sent, columns = self.cleaned_data, self.sent, self.model.columns
        cells = [data[self.names[index]] if index in self.names else None for index in range(len(columns))]
        alpha = None if data["alpha"] == self.model.alpha else data["alpha"]
        line = sent.get("line", "")
        return Question(
            cells=links.as_asked(columns, cells),
            what_if=bayes.WhatIf(alpha, self._priors(), self._struck()),
            rival=sent.get("rival", "") if sent.get("rival") in self.model.labels else "",
            notation=sent.get("show", "") if sent.get("show") in NOTATIONS else NOTATIONS[0],
            line=int(line[:6]) if line.isdecimal() else 1,
            whole=data["whole"] and self.takes_lines,
            every_word="all" in sent,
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

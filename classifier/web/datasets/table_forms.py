"""The forms above the table of examples: its filters, and changing many at once."""

from dataclasses import replace
from typing import Any

from django import forms

from classifier.models import Dataset, Question
from classifier.models.questions import LABEL_LENGTH
from classifier.services.data import bulk_changes, label_book
from classifier.services.data.questions.predicted import Predicted, Sureness
from classifier.services.data.searching import Search
from classifier.web.datasets.forms import Whole, Wholes, valid
from classifier.web.datasets.pile import Pile

UNLABELLED = "none"
NONE_APPLIES = "empty"
ACCEPTED = "accepted"
HOW_SURE: dict[Sureness, str] = {
    "": "Any",
    "99": "99% or more",
    "90": "90% or more",
    "70": "70% or more",
    "under_90": "Under 90%",
    "under_70": "Under 70%",
    "unfamiliar": "Unfamiliar text",
}
# The buttons that relabel: how each does it, and whether it needs a label.
RELABELLING: dict[str, tuple[bulk_changes.How, bool]] = {
    "relabel": ("set", True),
    "unlabel": ("set", False),
    "add": ("add", True),
    "remove": ("remove", True),
    "none": ("none", False),
}


class SearchForm(forms.Form):
    """`label` is a label's key, or says that a question is unanswered or that none of its labels applies.

    `predicted` and `sure` filter by the predictions of the `pile`, and `like` is an example's number.
    """

    q = forms.CharField(
        label="Search",
        required=False,
        max_length=500,
        widget=forms.SearchInput({"data-key": "/", "dir": "auto"}),
    )
    after = Whole(required=False)
    before = Whole(required=False)
    like = Whole(required=False)
    sure = forms.ChoiceField(label="How sure", required=False, choices=HOW_SURE)

    def __init__(
        self, dataset: Dataset, data: Any, addressed: Question | None = None, pile: Pile | None = None
    ) -> None:
        self.pile = pile
        self.questions = dataset.shown_questions
        self.takes_several = any(question.several for question in self.questions)
        self.question = addressed or self.questions[0]
        if data.get("label") in (UNLABELLED, NONE_APPLIES, ACCEPTED):
            data = data.copy()
            data["label"] = self._value(data["label"], self.question)
        super().__init__(data)
        self.filters: dict[str, dict[str, Any]] = {"": {}}
        groups = [(each.name, self._choices(each, data.get("label", ""))) for each in self.questions]
        choices: list[Any] = groups if len(groups) > 1 else groups[0][1]
        self.fields["label"] = forms.ChoiceField(required=False, choices=[("", "Any"), *choices])
        predicted = [("", "Any"), *self._predicted_choices(data.get("predicted", ""))]
        self.fields["predicted"] = forms.ChoiceField(required=False, choices=predicted)
        columns = [(index, column.name) for index, column in dataset.shown_columns.items()]
        for name, title in [("column", "In column"), ("blank", "Blank in")]:
            self.fields[name] = forms.TypedChoiceField(
                label=title,
                required=False,
                coerce=int,
                empty_value=None,
                choices=[("", "Any" if name == "column" else "–"), *columns],
            )

    def _predicted_choices(self, asked: str) -> list[tuple[str, str]]:
        """What the address asks for is always among them, as it may outlast a rename or the predictions."""
        book = self.pile.book if self.pile else label_book.read(self.question)
        shown = {str(label.pk): label.name for label in book.offered()}
        if asked.isdecimal():
            label = book.current(int(asked[:18]))
            shown.pop(str(label.pk) if label else "", None)
            shown[asked] = label.name if label else "(another question's label)"
        choices = [("cannot_tell", "(cannot tell)")]
        if asked == "no_label" or (self.pile and self.pile.question.several):
            choices.append(("no_label", "(no label applies)"))
        return [*choices, *sorted(shown.items(), key=lambda choice: choice[1].casefold())]

    def sure_in_words(self) -> str:
        return HOW_SURE[self.cleaned_data["sure"]]

    def _value(self, state: str, question: Question) -> str:
        return state if len(self.questions) == 1 else f"{state}-{question.pk}"

    def _choices(self, question: Question, asked: str) -> list[tuple[str, str]]:
        """One question's options. What each of them searches for is noted in `filters`."""
        book = label_book.read(question)
        shown = {str(label.pk): label.name for label in book.rows.values() if label.size}
        # An address made before a rename still leads to its label.
        if asked.isdecimal() and (label := book.current(int(asked[:18]))):
            shown.pop(str(label.pk), None)
            shown[asked] = label.name
        whose = f"{question}: " if len(self.questions) > 1 else ""
        unanswered = f"({whose}unanswered)" if whose or question.several else "(no label)"
        options: list[tuple[str, str, dict[str, Any]]] = [
            (self._value(UNLABELLED, question), unanswered, {"unlabelled": True})
        ]
        if question.several:
            options.append(
                (self._value(NONE_APPLIES, question), f"({whose}no label applies)", {"none_applies": True})
            )
        options.append((self._value(ACCEPTED, question), f"({whose}accepted)", {"accepted": True}))
        for value, name in sorted(shown.items(), key=lambda choice: choice[1].casefold()):
            options.append((value, name, {"label": name}))
        self.filters |= {value: {"question": question.pk, **sought} for value, _, sought in options}
        return [(value, title) for value, title, _ in options]

    def search(self) -> Search:
        data = valid(self)
        sought = self.filters[data["label"]]
        return Search(data["q"], data["column"], blank=data["blank"], predicted=self._predicted(), **sought)

    def _predicted(self) -> Predicted | None:
        asked, sure = self.cleaned_data["predicted"], self.cleaned_data["sure"]
        if not (asked or sure):
            return None
        everything = self.pile.everything if self.pile else Predicted(0, self.question.pk)
        if asked.isdecimal():
            return replace(everything, label=int(asked[:18]), sure=sure)
        return replace(everything, outcome=asked or "any", sure=sure)


class ShownForm(forms.Form):
    """What the table adds to its query for a change of many: its set of predictions, and similar examples."""

    predictions = Whole(required=False)
    among = Wholes(required=False)


class BulkForm(forms.Form):
    action = forms.ChoiceField(choices=[(each, each) for each in (*RELABELLING, "delete", "accept")])
    question = Whole(required=False)
    new_label = forms.CharField(required=False, max_length=LABEL_LENGTH, strip=False)
    rows = Wholes(required=False)
    left = Wholes(required=False)
    predicted_question = Whole(required=False)
    everything = forms.BooleanField(required=False)
    revision = Whole(required=False)
    size = Whole(required=False)

    def clean(self) -> None:
        data = self.cleaned_data
        if not (data.get("rows") or data.get("everything")):
            raise forms.ValidationError("Tick the examples to change first.")
        if self.needs_label() and not data.get("new_label", "").strip():
            doing = "take from" if data["action"] == "remove" else "give"
            raise forms.ValidationError(f"Type the label to {doing} them.")

    def needs_label(self) -> bool:
        action = self.cleaned_data.get("action")
        return action in RELABELLING and RELABELLING[action][1]

    def chosen(self, search: Search) -> bulk_changes.Ticked | bulk_changes.Matching | None:
        """None until the person has seen how many match."""
        data = self.cleaned_data
        if not data["everything"]:
            return bulk_changes.Ticked(data["rows"])
        if data["revision"] is None or data["size"] is None:
            return None
        return bulk_changes.Matching(search, data["revision"], data["size"])

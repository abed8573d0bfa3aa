"""The forms above the table of examples: its filters, and changing many at once."""

from typing import Any

from django import forms

from classifier.models import Dataset, Question
from classifier.models.questions import LABEL_LENGTH
from classifier.services.data import bulk_changes, label_book
from classifier.services.data.searching import Search
from classifier.web.datasets.forms import Whole, Wholes, valid

UNLABELLED = "none"
NONE_APPLIES = "empty"
# The buttons that relabel: how each does it, and whether it needs a label.
RELABELLING: dict[str, tuple[bulk_changes.How, bool]] = {
    "relabel": ("set", True),
    "unlabel": ("set", False),
    "add": ("add", True),
    "remove": ("remove", True),
    "none": ("none", False),
}


class SearchForm(forms.Form):
    """`label` is a label's key, or says that a question is unanswered or that none of its labels applies."""

    q = forms.CharField(
        label="Search",
        required=False,
        max_length=500,
        widget=forms.SearchInput({"data-key": "/", "dir": "auto"}),
    )
    after = Whole(required=False)
    before = Whole(required=False)

    def __init__(self, dataset: Dataset, data: Any, addressed: Question | None = None) -> None:
        self.questions = dataset.shown_questions
        self.takes_several = any(question.several for question in self.questions)
        self.question = addressed or self.questions[0]
        if data.get("label") in (UNLABELLED, NONE_APPLIES):
            data = data.copy()
            data["label"] = self._value(data["label"], self.question)
        super().__init__(data)
        self.filters: dict[str, dict[str, Any]] = {"": {}}
        groups = [(each.name, self._choices(each, data.get("label", ""))) for each in self.questions]
        choices: list[Any] = groups if len(groups) > 1 else groups[0][1]
        self.fields["label"] = forms.ChoiceField(required=False, choices=[("", "Any"), *choices])
        columns = [(index, column.name) for index, column in dataset.shown_columns.items()]
        for name, title in [("column", "In column"), ("blank", "Blank in")]:
            self.fields[name] = forms.TypedChoiceField(
                label=title,
                required=False,
                coerce=int,
                empty_value=None,
                choices=[("", "Any" if name == "column" else "–"), *columns],
            )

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
        for value, name in sorted(shown.items(), key=lambda choice: choice[1].casefold()):
            options.append((value, name, {"label": name}))
        self.filters |= {value: {"question": question.pk, **sought} for value, _, sought in options}
        return [(value, title) for value, title, _ in options]

    def search(self) -> Search:
        data = valid(self)
        return Search(data["q"], data["column"], blank=data["blank"], **self.filters[data["label"]])


class BulkForm(forms.Form):
    action = forms.ChoiceField(choices=[(each, each) for each in (*RELABELLING, "delete")])
    question = Whole(required=False)
    new_label = forms.CharField(required=False, max_length=LABEL_LENGTH, strip=False)
    rows = Wholes(required=False)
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

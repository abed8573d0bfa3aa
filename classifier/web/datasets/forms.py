from collections.abc import Sequence
from typing import Any

from django import forms

from classifier.columns import KINDS, Cells, Column, without_numbers
from classifier.errors import Refusal
from classifier.models import Dataset, Example
from classifier.models.datasets import cells_at
from classifier.models.questions import LABEL_LENGTH
from classifier.services import cells
from classifier.services.data import bulk_changes, label_book, labels
from classifier.services.data.searching import Search
from classifier.tabular import MAX_NAME

UNLABELLED = "none"
LARGEST_KEY = 2**63 - 1


class Whole(forms.IntegerField):
    """A key, number or revision that the page itself put in the form."""

    widget = forms.HiddenInput

    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=0, max_value=LARGEST_KEY, **options)


class Wholes(forms.Field):
    widget = forms.MultipleHiddenInput

    def to_python(self, value: Any) -> list[int]:
        return [Whole().clean(each) for each in value or []]


def label_input(**attrs: Any) -> forms.TextInput:
    return forms.TextInput({"list": "label-names", "autocomplete": "off", "dir": "auto", **attrs})


def valid(form: forms.Form) -> dict[str, Any]:
    """For a form with nothing to correct on the page, where a mistake is a refusal."""
    if not form.is_valid():
        name, errors = next(iter(form.errors.items()))
        raise Refusal(f"{form[name].label}: {errors[0]}" if name in form.fields else str(errors[0]))
    return form.cleaned_data


class SearchForm(forms.Form):
    q = forms.CharField(
        label="Search",
        required=False,
        max_length=500,
        widget=forms.SearchInput({"data-key": "/", "dir": "auto"}),
    )
    after = Whole(required=False)
    before = Whole(required=False)

    def __init__(self, dataset: Dataset, data: Any) -> None:
        super().__init__(data)
        columns = [(index, column.name) for index, column in dataset.shown_columns.items()]
        self.book = label_book.read(dataset)
        shown = {str(label.pk): label.name for label in self.book.rows.values() if label.size}
        # An address made before a rename still leads to its label.
        asked = data.get("label", "")
        if asked.isdecimal() and (label := self.book.current(int(asked[:18]))):
            shown.pop(str(label.pk), None)
            shown[asked] = label.name
        choices = sorted(shown.items(), key=lambda choice: choice[1].casefold())
        self.fields["label"] = forms.ChoiceField(
            required=False, choices=[("", "Any"), (UNLABELLED, "(no label)"), *choices]
        )
        for name, title in [("column", "In column"), ("blank", "Blank in")]:
            self.fields[name] = forms.TypedChoiceField(
                label=title,
                required=False,
                coerce=int,
                empty_value=None,
                choices=[("", "Any" if name == "column" else "–"), *columns],
            )

    def search(self) -> Search:
        data = valid(self)
        label = self.book.name(int(data["label"])) if data["label"].isdecimal() else None
        return Search(data["q"], data["column"], label, data["label"] == UNLABELLED, data["blank"])


class BulkForm(forms.Form):
    action = forms.ChoiceField(choices=[(each, each) for each in ("relabel", "unlabel", "delete")])
    new_label = forms.CharField(required=False, max_length=LABEL_LENGTH, strip=False)
    rows = Wholes(required=False)
    everything = forms.BooleanField(required=False)
    revision = Whole(required=False)
    size = Whole(required=False)

    def clean(self) -> None:
        data = self.cleaned_data
        if not (data.get("rows") or data.get("everything")):
            raise forms.ValidationError("Tick the examples to change first.")
        if data.get("action") == "relabel" and not data.get("new_label", "").strip():
            raise forms.ValidationError("Type the label to give them.")

    def chosen(self, search: Search) -> bulk_changes.Ticked | bulk_changes.Matching | None:
        """None until the person has seen how many match."""
        data = self.cleaned_data
        if not data["everything"]:
            return bulk_changes.Ticked(data["rows"])
        if data["revision"] is None or data["size"] is None:
            return None
        return bulk_changes.Matching(search, data["revision"], data["size"])


class SeenForm(forms.Form):
    """Names the row that the person was looking at."""

    seen = Whole()


class ExampleForm(forms.Form):
    """With `with_cells` off, as for a labeller, only the label can change."""

    def __init__(
        self, dataset: Dataset, example: Example | None, *, with_cells: bool, **options: Any
    ) -> None:
        super().__init__(auto_id=f"id{example.number if example else ''}_%s", **options)
        self.dataset = dataset
        self.with_cells = with_cells
        for index, column in dataset.shown_columns.items() if with_cells else ():
            self.fields[f"cell{index}"] = cell_field(column, cell_of(example, index))
        self.fields["label"] = forms.CharField(
            required=False,
            strip=False,
            max_length=LABEL_LENGTH,
            initial=example and example.label,
            widget=label_input(),
            help_text="An existing label or a new one. Leave it empty for none.",
        )

    def cells(self, seen: Example | None = None) -> Cells:
        """The cells, with their numbers read. One that was left as it was shown stays as it is."""
        return self._read(self.dataset.columns, seen, seen.cells if seen else [])

    def written(self, seen: Example | None = None) -> Cells:
        """The same cells, as they were typed."""
        return self._read(without_numbers(self.dataset.columns), seen, seen.written if seen else [])

    def _read(self, columns: Sequence[Column], seen: Example | None, before: Cells) -> Cells:
        found = list(cells_at(range(len(columns)), before))
        width = len(before) if seen else len(columns)
        for index, column in enumerate(columns):
            was = cell_of(seen, index)
            typed = plain_breaks(self.cleaned_data.get(f"cell{index}", was or ""))
            if typed == plain_breaks(was or ""):
                continue
            if index >= width and typed.strip():
                width = len(columns)
            try:
                found[index] = cells.clean(column, typed)
            except cells.BadField as refusal:
                raise cells.BadField(f"cell{index}", str(refusal)) from None
        return found[:width]

    def label(self) -> str | None:
        return labels.resolve_typed(self.dataset, self.cleaned_data["label"])


def cell_of(example: Example | None, index: int) -> str | None:
    stored = example.written if example else []
    return stored[index] if index < len(stored) else None


def plain_breaks(text: str) -> str:
    """A browser sends every line break as CR LF, whatever it was given."""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def cell_field(column: Column, cell: str | None) -> forms.CharField:
    long = column.is_text or "\n" in plain_breaks(cell or "")
    rows = min(max(len(cell or "") // 80 + 1, 2), 12)
    widget = forms.Textarea({"rows": rows, "dir": "auto"}) if long else forms.TextInput({"dir": "auto"})
    return forms.CharField(label=column.name, required=False, strip=False, initial=cell, widget=widget)


class RenameForm(forms.Form):
    """The new name is typed, or is that of the label `into`."""

    name = forms.CharField(
        label="New name",
        required=False,
        max_length=LABEL_LENGTH,
        widget=label_input(),
        help_text="Tick several labels, or give a name that is in use, to merge them.",
    )

    def __init__(self, dataset: Dataset, **options: Any) -> None:
        super().__init__(**options)
        names = {str(label.pk): label.name for label in dataset.labels.current()}
        common: dict[str, Any] = {"choices": names, "coerce": names.get}
        self.fields["labels"] = forms.TypedMultipleChoiceField(
            error_messages={"required": "Tick the labels to rename or merge."}, **common
        )
        self.fields["into"] = forms.TypedChoiceField(required=False, **common)


class UndoForm(forms.Form):
    later_edits = forms.TypedChoiceField(
        required=False, empty_value=None, choices=[("keep", "keep"), ("overwrite", "overwrite")]
    )
    seen = Whole(required=False)


class DescriptionForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="Commands find the dataset by this name.")
    description = forms.CharField(
        required=False,
        max_length=10_000,
        widget=forms.Textarea({"rows": 4, "dir": "auto"}),
        help_text="Labellers see it too, so it is a good place to say what each label means.",
    )


class KindForm(forms.Form):
    kind = forms.ChoiceField(choices=[(kind, kind) for kind in KINDS])
    decimal = forms.ChoiceField(required=False, choices=[(".", "point"), (",", "comma")])


class ColumnForm(forms.Form):
    """Either a new name, or one of the buttons."""

    name = forms.CharField(required=False, max_length=MAX_NAME)
    remove = forms.BooleanField(required=False)
    take_labels = forms.BooleanField(required=False)


class NewLabelForm(forms.Form):
    new = forms.CharField(
        label="New label",
        max_length=LABEL_LENGTH,
        widget=forms.TextInput({"autocomplete": "off", "dir": "auto"}),
        help_text="It is offered wherever people label. A model learns it once it has examples.",
    )


class WithdrawalForm(forms.Form):
    withdraw = Whole()


class DeletionForm(forms.Form):
    name = forms.CharField(label="To confirm, type its name", widget=forms.TextInput({"autocomplete": "off"}))

    def __init__(self, dataset: Dataset, **options: Any) -> None:
        super().__init__(**options)
        self.dataset = dataset

    def clean_name(self) -> str:
        if self.cleaned_data["name"] != self.dataset.name:
            raise forms.ValidationError(f"Type “{self.dataset}” exactly.")
        return self.dataset.name

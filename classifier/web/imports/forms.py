import zlib
from collections.abc import Mapping
from typing import Any, cast

from django import forms
from django.core.files import File
from django.core.files.base import ContentFile

from classifier import tabular
from classifier.columns import KIND_CHOICES, KINDS, Kind

GUESS = [("", "Work it out")]
ROLES = [("label", "Label"), *KIND_CHOICES]


class UploadForm(forms.Form):
    file = forms.FileField(
        required=False,
        allow_empty_file=True,
        help_text="CSV, TSV, XLSX, JSON Lines, JSON, fastText, ARFF, or a zip with a folder per label.",
    )
    rows = forms.CharField(
        label="Or paste or type rows",
        required=False,
        strip=False,
        widget=forms.Textarea(
            {"rows": 6, "dir": "auto", "placeholder": "text,label\na great movie,Positive"}
        ),
        help_text="Straight from a spreadsheet, or with commas between the cells.",
    )

    def clean(self) -> None:
        if not self.errors and self.cleaned_data["file"] is None and not self.cleaned_data["rows"].strip():
            raise forms.ValidationError("Choose a file, or paste some rows.")

    def content(self) -> File:
        # The mark at the start says that this is UTF-8, which so short a text might not show.
        pasted = ContentFile(self.cleaned_data["rows"].encode("utf-8-sig"), "Pasted rows.txt")
        return pasted if self.cleaned_data["file"] is None else self.cleaned_data["file"]


class ReadingForm(forms.Form):
    """How to read a file. A blank leaves that to be worked out."""

    sheet = forms.CharField(required=False, strip=False, widget=forms.Select)
    header = forms.ChoiceField(
        label="First row",
        required=False,
        choices=[*GUESS, ("yes", "Names the columns"), ("no", "Is an example")],
    )
    separator = forms.ChoiceField(
        required=False, choices=[*GUESS, *((name, name.capitalize()) for name in tabular.SEPARATORS.values())]
    )
    decimal = forms.ChoiceField(
        label="Numbers", required=False, choices=[*GUESS, (".", "1,234.5"), (",", "1.234,5")]
    )
    encoding = forms.CharField(
        required=False, max_length=30, widget=forms.TextInput({"placeholder": "Work it out", "size": 12})
    )

    def choices(self) -> tabular.Choices:
        self.is_valid()
        given = getattr(self, "cleaned_data", {})
        separators = {name: mark for mark, name in tabular.SEPARATORS.items()}
        return tabular.Choices(
            sheet=given.get("sheet") or None,
            header={"yes": True, "no": False}.get(given.get("header", "")),
            separator=separators.get(given.get("separator", "")),
            decimal=given.get("decimal") or None,
            encoding=given.get("encoding") or None,
        )

    def fit_to(self, layout: tabular.Layout | None) -> None:
        """Keep only the questions that this format raises."""
        if layout and len(layout.sheets) > 1:
            self.fields["sheet"].widget.choices = [*GUESS, *((name, name) for name in layout.sheets)]
        else:
            del self.fields["sheet"]
        if layout and layout.separator is None:
            del self.fields["separator"]
        if layout and layout.encoding is None:
            del self.fields["encoding"]
        if layout and layout.source.names is not None:
            del self.fields["header"]


def roles_in(layout: tabular.Layout) -> dict[str, str]:
    """Each of the file's columns, in order, as "label" or its kind."""
    kinds = {column.name: column.kind for column in layout.columns}
    return {name: kinds.get(name, "label") for name in layout.names}


def chosen_roles(guessed: tabular.Layout, data: Mapping[str, Any]) -> dict[str, Any]:
    """The user's corrections, as arguments of Choices. They lapse if the columns are no longer the same."""
    if data.get("columns") != fingerprint(guessed):
        return {}
    roles = {
        name: data.get(f"role_{index}", role) for index, (name, role) in enumerate(roles_in(guessed).items())
    }
    labels = [name for name, role in roles.items() if role == "label"]
    # Choosing a new label column releases the one that was.
    label = next((name for name in labels if name != data.get("label")), labels[0] if labels else None)
    kinds = {name: cast(Kind, role) for name, role in roles.items() if role in KINDS}
    return {"label": label, "unlabelled": label is None, "kinds": kinds}


def fingerprint(layout: tabular.Layout) -> str:
    return str(zlib.crc32(repr(layout.names).encode()))

import zlib

from django import forms
from django.core.files import File
from django.core.files.base import ContentFile

from classifier import tabular

GUESS = [("", "Work it out")]
PASTED_NAME = "Pasted rows.txt"


class UploadForm(forms.Form):
    file = forms.FileField(
        required=False,
        allow_empty_file=True,
        help_text=(
            "CSV, TSV, XLSX, JSON, JSON Lines, Parquet, fastText, ARFF, an mbox of mail, "
            "or a zip with a folder of texts or mails for each label."
        ),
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
            raise forms.ValidationError({"file": "Choose a file, or paste some rows."})

    def content(self) -> File:
        # The mark at the start says that this is UTF-8, which so short a text might not show.
        pasted = ContentFile(self.cleaned_data["rows"].encode("utf-8-sig"), PASTED_NAME)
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


def fingerprint(layout: tabular.Layout) -> str:
    return str(zlib.crc32(repr(layout.names).encode()))

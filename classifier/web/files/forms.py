from collections.abc import Mapping, Sequence
from typing import Any

from django import forms

from classifier import tabular
from classifier.columns import Column, features_among
from classifier.services.files import column_matching
from classifier.tabular import formula_escaping
from classifier.web.imports.forms import fingerprint

FORMATS = [("csv", "CSV"), ("xlsx", "Excel workbook (XLSX)")]
TSV = ("tsv", "Tab-separated text (TSV)")


class UnlabelledForm(forms.Form):
    rows = forms.ChoiceField(
        initial="all",
        widget=forms.RadioSelect,
        choices=[
            ("all", "Every example, with predictions beside the unlabelled ones"),
            ("unlabelled", "Only the unlabelled examples"),
        ],
    )
    format = forms.ChoiceField(
        label="Download as", choices=FORMATS, initial="xlsx", help_text=formula_escaping.NOTICE
    )


class MatchForm(forms.Form):
    """A choice among the file's columns for each of the model's. Choices lapse if the file's change."""

    columns = forms.CharField(widget=forms.HiddenInput)
    format = forms.ChoiceField(
        label="Download as", choices=[*FORMATS, TSV], help_text=formula_escaping.NOTICE
    )

    def __init__(
        self,
        columns: Sequence[Column],
        layout: tabular.Layout,
        data: Mapping[str, Any],
        is_pasted: bool = False,
    ) -> None:
        self.names = {f"source_{index}": each.name for index, each in enumerate(features_among(columns))}
        self.is_current = data.get("columns") == fingerprint(layout)
        guessed = column_matching.guess(columns, layout)
        kept = data if self.is_current else {}
        super().__init__(
            {
                **{field: kept.get(field, guessed[name]) for field, name in self.names.items()},
                "columns": fingerprint(layout),
                "format": data.get("format", _own_format(layout, is_pasted)),
            }
        )
        choices = [("", "Leave it blank"), *((name, name) for name in layout.names)]
        for field, name in self.names.items():
            self.fields[field] = forms.ChoiceField(label=name, choices=choices, required=False)

    def source_fields(self) -> list[forms.BoundField]:
        return [self[field] for field in self.names]

    def sources(self) -> dict[str, str | None]:
        return {name: self.data[field] or None for field, name in self.names.items()}

    def blank(self) -> list[str]:
        return [name for name, source in self.sources().items() if not source]


def _own_format(layout: tabular.Layout, is_pasted: bool) -> str:
    """The format that the file came in. Pasted rows have tabs only because the clipboard does."""
    if layout.format == "xlsx":
        return "xlsx"
    return "tsv" if layout.separator == "\t" and not is_pasted else "csv"

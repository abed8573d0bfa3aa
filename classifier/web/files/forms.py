import zlib
from collections.abc import Mapping
from typing import Any

from django import forms

from classifier import tabular
from classifier.columns import features_among
from classifier.services.files import column_matching
from classifier.services.serving.file_predictions import Panel
from classifier.tabular import formula_escaping
from classifier.web.imports.forms import fingerprint

FORMATS = [("csv", "CSV"), ("xlsx", "Excel workbook (XLSX)")]
TSV = ("tsv", "Tab-separated text (TSV)")
JSONL = ("jsonl", "JSON Lines")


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

    def __init__(self, data: Mapping[str, Any] | None = None, *, names_questions: bool = False) -> None:
        super().__init__(data)
        if names_questions:
            self.fields["rows"] = forms.ChoiceField(
                initial="all",
                widget=forms.RadioSelect,
                choices=[("all", "Every example"), ("unlabelled", "Only the examples that lack an answer")],
            )


class MatchForm(forms.Form):
    """A choice among the file's columns for each of the model's. Choices lapse if either change."""

    columns = forms.CharField(widget=forms.HiddenInput)
    format = forms.ChoiceField(
        label="Download as", choices=[*FORMATS, TSV, JSONL], help_text=formula_escaping.NOTICE
    )

    def __init__(
        self,
        panel: Panel,
        layout: tabular.Layout,
        data: Mapping[str, Any],
        is_pasted: bool = False,
    ) -> None:
        columns = panel.inputs.columns
        self.names = {f"source_{index}": each.name for index, each in enumerate(features_among(columns))}
        both = f"{fingerprint(layout)}-{zlib.crc32(repr(self.names).encode())}"
        self.is_current = data.get("columns") == both
        guessed = column_matching.guess(columns, layout)
        kept = data if self.is_current else {}
        super().__init__(
            {
                **{field: kept.get(field, guessed[name]) for field, name in self.names.items()},
                "columns": both,
                "format": data.get("format", _own_format(layout, panel, is_pasted)),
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


def _own_format(layout: tabular.Layout, panel: Panel, is_pasted: bool) -> str:
    """The format that the file came in. Pasted rows have tabs only because the clipboard does."""
    if layout.format == "xlsx":
        return "xlsx"
    if layout.format in ("jsonl", "json") and panel.names_questions:
        return "jsonl"
    return "tsv" if layout.separator == "\t" and not is_pasted else "csv"

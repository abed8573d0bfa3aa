"""A user's test file, fitted to a version's columns."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import polars as pl

from classifier import bayes, tabular
from classifier.columns import Cells
from classifier.errors import Refusal
from classifier.models import Upload, Version
from classifier.models.datasets import encode_cells
from classifier.services import cleaning, uploads
from classifier.services.data import label_book
from classifier.services.files import column_matching
from classifier.tabular.guess import predictions
from classifier.tabular.names import listed

KEPT_PER_CELL = 500
KEPT_CHARACTERS = 10_000_000

Progress = Callable[[float], object]


def layout_for(version: Version, upload: Upload, choices: tabular.Choices) -> tabular.Layout:
    """Match a file's columns to the version's, as in a file to classify, and give them those names."""
    columns = version.model.columns
    dataset = version.classifier.dataset
    expected_label = dataset.label_column if dataset else None
    choices = column_matching.expecting(version, replace(choices, expected_label=expected_label))
    layout = uploads.inspect(upload, choices)
    if layout.label is None:
        choices = replace(choices, label=_label_column(upload, layout, choices))
        layout = uploads.inspect(upload, choices)
    sources = column_matching.guess(columns, layout)
    if not any(sources.values()):
        raise Refusal(
            f"The file has none of the model's columns. It has {listed(layout.names)}, "
            f"and the model reads {listed(list(sources))}."
        )
    renames = {source: name for name, source in sources.items() if source and source != name}
    return uploads.inspect(upload, replace(choices, renames=renames)) if renames else layout


def _label_column(upload: Upload, layout: tabular.Layout, choices: tabular.Choices) -> str:
    """Work out which column has the labels, in a file where none is named as a label would be."""
    taken = {column.name for column in choices.expected}
    taken.update(layout.names[place] for place in predictions.added(layout.names))
    spare = [name for name in layout.names if name not in taken]
    if not spare:
        raise Refusal("A test file needs a column with each row's right label. Add one.")
    unaided = replace(choices, sheet=layout.sheet, expected=(), expected_label=None)
    guess = spare[0] if len(spare) == 1 else uploads.inspect(upload, unaided).label
    if guess is None or guess not in spare:
        raise Refusal(f"Say which column has each row's right label: one of {listed(spare)}.")
    return guess


def old_names(version: Version) -> dict[str, str]:
    """The version's name for each other name of its labels, earlier or later. A later merge leaves none."""
    book = label_book.read(version.classifier)
    today = book.names_for(version)
    uses = Counter(today.values())
    later = {new: old for old, new in today.items() if uses[new] == 1 and new not in today}
    former = {name: later.get(new, new) for name, new in book.former_names().items() if name not in today}
    return former | later


@dataclass
class EvaluationFile:
    """A test file being read. A row's number is its line. `old_names` turns its labels into the version's."""

    path: Path
    layout: tabular.Layout
    model: bayes.Model
    skip_bad_rows: bool
    unlabelled: int = 0
    skipped: int = 0
    old_names: dict[str, str] = field(default_factory=dict)

    def batches(self, progress: Progress) -> Iterator[tabular.Batch]:
        """Read the file a batch at a time. A bad row is refused, unless bad rows are to be skipped."""
        for batch in tabular.read(self.path, self.layout, cleaning.for_files()):
            if batch.bad and not self.skip_bad_rows:
                raise Refusal(
                    f"Nothing was evaluated, because of {str(batch.bad[0]).rstrip('.')}. "
                    "Mend the file, or choose to skip bad rows."
                )
            yield batch
            progress(batch.progress)

    def arranged(self, rows: list[tabular.Row]) -> list[Cells]:
        """Put each row's cells in the order of the model's columns."""
        in_file = {column.name: index for index, column in enumerate(self.layout.columns)}
        places = [in_file.get(each.name) if each.is_feature else None for each in self.model.columns]
        return [[None if place is None else row.cells[place] for place in places] for row in rows]

    def tables(self, progress: Progress) -> Iterator[bayes.Table]:
        """Give the file's labelled rows as tables that the model can score."""
        for batch in self.batches(progress):
            rows = [row for row in batch.rows if row.label is not None]
            self.unlabelled += len(batch.rows) - len(rows)
            self.skipped += len(batch.bad)
            if rows:
                labels = [self.old_names.get(row.label or "", row.label) for row in rows]
                lines = [row.line for row in rows]
                yield bayes.Table.from_rows(self.model.columns, self.arranged(rows), labels, lines)

    def with_cells(self, outcomes: pl.DataFrame, progress: Progress) -> pl.DataFrame:
        """Add the cells of the rows that the confusion matrix opens, up to a limit, as the file is not kept.

        Mistakes and right answers have a budget each, so that the many cannot crowd out the few.
        """
        rank = pl.col("probability").rank("ordinal", descending=True).over("label", "predicted")
        surest = outcomes.filter(rank <= KEPT_PER_CELL)
        right = dict(zip(surest["number"], surest["label"].eq_missing(surest["predicted"]), strict=True))
        room = dict.fromkeys([True, False], KEPT_CHARACTERS)
        kept = {}
        for batch in self.batches(progress):
            rows = [row for row in batch.rows if row.line in right]
            for row, cells in zip(rows, self.arranged(rows), strict=True):
                if room[right[row.line]] > 0:
                    kept[row.line] = encode_cells(cells)
                    room[right[row.line]] -= len(kept[row.line])
        return outcomes.with_columns(cells=pl.Series(map(kept.get, outcomes["number"]), dtype=pl.String))

    def annotated(self, report: dict[str, Any]) -> dict[str, Any]:
        """The report, with what only the reading of the file can tell."""
        unknown = {
            row["label"]: row["examples"] for row in report["labels"] if row["label"] not in self.model.labels
        }
        if sum(unknown.values()) == report["examples"]:
            raise Refusal(
                f"The model knows none of the labels in the column “{self.layout.label}”, which has "
                f"{listed(list(unknown))}. It knows {listed(self.model.labels)}."
            )
        warnings = [{"kind": kind, "message": message} for kind, message in self.warnings()]
        return report | {
            "unit": self.layout.source.unit,
            "unknown_labels": [{"label": label, "examples": size} for label, size in unknown.items()],
            "warnings": report["warnings"] + warnings,
            "suspects": [],
        }

    def warnings(self) -> Iterator[tuple[str, str]]:
        """Give the kind and the sentence of each warning about the file."""
        yield from (("reading", note) for note in self.layout.warnings)
        present = {column.name for column in self.layout.columns}
        names = [self.model.columns[index].name for index in self.model.parts]
        if missing := ", ".join(f"“{name}”" for name in names if name not in present):
            yield "missing_columns", f"The file lacks {missing}, which counted as blank in every row."
        if self.unlabelled:
            yield "unlabelled", f"Rows left out for having no label: {self.unlabelled:,}."
        if self.skipped:
            yield "skipped", f"Rows left out because they cannot be read: {self.skipped:,}."

"""The rows that an import was told to skip, kept for the user to download and mend."""

import json
import tempfile
from collections.abc import Iterable
from typing import IO

from classifier import tabular
from classifier.columns import Column
from classifier.services.background.attempts import Attempt


class SkippedRows:
    """Holds bad rows in `spool`, each with its line and its problem."""

    def __init__(self, layout: tabular.Layout, spool: IO[str]) -> None:
        self.names = ["line", "problem", *layout.names]
        self.separator, _ = tabular.marks_like(layout, "csv")
        self.spool = spool
        self.count = 0

    def add(self, rows: Iterable[tabular.BadRow]) -> None:
        """Record bad rows, each with its line and its reason."""
        for row in rows:
            cells = [str(row.line), row.reason, *row.raw]
            self.names += [f"extra {index}" for index in range(len(self.names), len(cells))]
            print(json.dumps(cells), file=self.spool)
            self.count += 1

    def attach(self, attempt: Attempt, name: str) -> None:
        """Gives the job the rows as a CSV file to download, if there are any."""
        if not self.count:
            return
        self.spool.seek(0)
        rows = (cells + [None] * (len(self.names) - len(cells)) for cells in map(json.loads, self.spool))
        with tempfile.TemporaryFile() as file:
            columns = [Column(name, "text") for name in self.names]
            tabular.write(file, "csv", columns, rows, separator=self.separator)
            attempt.attach(file, name)

    @property
    def sentence(self) -> str:
        """What a job's message adds about them, if there are any."""
        if not self.count:
            return ""
        return f" Skipped {self.count:,} that could not be read."

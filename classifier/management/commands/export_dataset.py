import shutil
import tempfile
from argparse import ArgumentParser
from pathlib import Path
from typing import Any, BinaryIO, cast

from rich.console import Console
from rich.progress import Progress

from classifier.errors import Refusal
from classifier.management.base import DataCommand, format_named
from classifier.models import Dataset
from classifier.services.files import exports


class Command(DataCommand):
    help = "Write a dataset's examples to a file, or to standard output."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("dataset", metavar="DATASET")
        add("--format", choices=exports.FORMATS, help="default: as FILE's name ends, or else csv")
        add("--output", metavar="FILE", type=Path, help="default: standard output")
        add("--plain-numbers", action="store_true", help="write numbers as they were read: 0.10 for 10%%")
        super().add_arguments(parser)

    def work(self, *, dataset: str, format: str | None, output: Path | None, **options: Any) -> None:
        found = self.dataset(dataset)
        plain_numbers = options.get("plain_numbers", False)
        if output is None:
            self.print(found, format or ("jsonl" if self.as_json else "csv"), plain_numbers)
            return
        format = format or format_named(output)
        save(found, format, output, plain_numbers)
        self.report(
            exports.summary(found),
            {"dataset": found.name, "examples": found.size, "format": format, "output": str(output)},
        )

    def print(self, dataset: Dataset, format: str, plain_numbers: bool = False) -> None:
        if format == "xlsx" and self.stdout.isatty():
            raise Refusal("An XLSX file cannot be shown in a terminal. Add --output FILE.")
        exports.write(dataset, format, self.stdout.buffer, plain_numbers=plain_numbers)
        self.stdout.flush()


def save(dataset: Dataset, format: str, path: Path, plain_numbers: bool = False) -> None:
    """By way of a temporary file, so that a refusal leaves an earlier export as it was."""
    with tempfile.TemporaryFile() as whole, Progress(console=Console(stderr=True)) as bars:
        bar = bars.add_task("Writing the examples", total=1)
        exports.write(
            dataset,
            format,
            cast(BinaryIO, whole),
            lambda _, share: bars.update(bar, completed=share),
            plain_numbers,
        )
        whole.seek(0)
        with path.open("wb") as file:
            shutil.copyfileobj(whole, file)
        bars.update(bar, description="Done", completed=1)

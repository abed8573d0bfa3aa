from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from classifier.management.base import PlainCommand, progress_bar
from classifier.services.operations import restoring


class Command(PlainCommand):
    help = "Fill an empty installation from a backup, which may come from either kind of database."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", type=Path)
        parser.add_argument("--replace", action="store_true", help="overwrite an installation that has data")

    def handle(self, *args: Any, file: Path, replace: bool, **options: Any) -> None:
        with progress_bar() as watcher:
            contents = restoring.restore(file, replace=replace, watcher=watcher)
        self.stdout.write(f"Restored {contents} from {file}.")

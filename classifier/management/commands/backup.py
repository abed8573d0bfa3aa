from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from classifier.management.base import PlainCommand, progress_bar
from classifier.services.operations import backups, migrating


class Command(PlainCommand):
    help = "Write the whole installation to one file. The site can stay running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        with migrating.locked():
            if not migrating.applied():
                migrating.bring_up_to_date()
        with progress_bar() as watcher:
            contents = backups.write(file, watcher)
        self.stdout.write(f"Backed up {contents} to {file}.")

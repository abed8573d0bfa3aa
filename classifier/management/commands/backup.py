from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from classifier.errors import Refusal
from classifier.management.base import PlainCommand, progress_bar
from classifier.services.operations import backups, installation, secret_key


class Command(PlainCommand):
    help = "Write the whole installation to one file. The site can stay running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        installation.require_existing()
        if installation.is_empty() and file.is_file() and backups.is_backup(file):
            raise Refusal(
                f"The installation in {settings.DATA_DIR} has no users, datasets or models, so its backup "
                f"may not replace {file}. Check CLEARBAYES_DATA_DIR and DATABASE_URL, or choose another name."
            )
        with progress_bar() as watcher:
            contents = backups.write(file, watcher)
        self.stdout.write(f"Backed up {contents} to {file}.")
        if key_file := secret_key.generated_file():
            self.stdout.write(
                f"The backup does not hold the site's secret key, which is in {key_file}. Keep a copy of "
                "that file off this disk too: mailboxes' passwords and webhooks' secrets need it."
            )

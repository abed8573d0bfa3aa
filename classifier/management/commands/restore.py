from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from classifier.management.base import PlainCommand, progress_bar
from classifier.services.operations import restoring, secret_key

PAUSED = (
    "The site is paused: it sends, reads, retrains and expires nothing. Once the site that it came from has "
    "stopped, an administrator presses “Resume the site” on any page, or runs `clearbayes resume`."
)


class Command(PlainCommand):
    help = "Fill an empty installation from a backup, which may come from either kind of database."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", type=Path)
        parser.add_argument("--replace", action="store_true", help="overwrite an installation that has data")
        parser.add_argument("--resume", action="store_true", help="carry on at once, with no pause")

    def handle(self, *args: Any, file: Path, replace: bool, resume: bool, **options: Any) -> None:
        with progress_bar() as watcher:
            contents = restoring.restore(file, replace=replace, resume=resume, watcher=watcher)
        self.stdout.write(f"Restored {contents} from {file}.")
        self._report_unreadable_secrets()
        if not resume:
            self.stdout.write(PAUSED)

    def _report_unreadable_secrets(self) -> None:
        unreadable = secret_key.unreadable_secrets()
        if not unreadable:
            return
        self.stdout.write("These were stored under another secret key, and cannot be read:")
        for name in unreadable:
            self.stdout.write("  " + "".join(filter(str.isprintable, name)))
        self.stdout.write(
            "Put the old key in CLEARBAYES_SECRET_KEY or, with that unset, copy the old site's file "
            f"secret_key into {settings.DATA_DIR}. If the key is lost, enter each password or Slack-style "
            "address again, and make each webhook a new secret, under the model's Connect."
        )

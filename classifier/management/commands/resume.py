from typing import Any

from classifier.management.base import PlainCommand
from classifier.services.operations import installation, pausing


class Command(PlainCommand):
    help = "Let a restored site send deliveries, read mail, retrain and delete old messages again."

    def handle(self, *args: Any, **options: Any) -> None:
        installation.require_existing()
        installation.migrate()
        self.stdout.write("The site is resumed." if pausing.resume() else "The site was not paused.")

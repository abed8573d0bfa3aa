import signal
import threading
from typing import Any

from classifier.management.base import PlainCommand
from classifier.services.background import broker
from classifier.services.operations import installation, sweep


class Command(PlainCommand):
    help = "Keep sending lost jobs again and clearing what was deleted. `serve` does this by itself."

    def handle(self, *args: Any, **options: Any) -> None:
        installation.migrate()
        broker.prepare()
        stop = threading.Event()
        signal.signal(signal.SIGTERM, lambda *_: stop.set())
        sweep.start(stop)
        stop.wait()

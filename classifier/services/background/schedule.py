"""Work that recurs. Every sweep looks at the same rows, and a conditional update gives each turn to one."""

import logging
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta

from django.db import connection
from django.utils import timezone

from classifier.models import ScheduleEntry
from classifier.services import failures

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Entry:
    """Something to do at intervals.

    The action runs in a thread of the sweep, so it should only find what is due and hand that to workers.
    If it outlasts its interval, another sweep may begin the next turn meanwhile.
    """

    name: str
    every: timedelta
    action: Callable[[], object]


class Schedule:
    """One sweep's view of the entries."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self.entries = entries
        self.threads: dict[str, threading.Thread] = {}

    def start_what_is_due(self) -> None:
        """Run each entry whose turn this sweep wins, in a thread of its own so that none delays another."""
        idle = [entry for entry in self.entries if not self._is_running(entry)]
        for entry in claim_due(idle):
            self.threads[entry.name] = threading.Thread(target=_run, args=[entry], daemon=True)
            self.threads[entry.name].start()

    def _is_running(self, entry: Entry) -> bool:
        return entry.name in self.threads and self.threads[entry.name].is_alive()


def claim_due(entries: Sequence[Entry]) -> list[Entry]:
    """Take the present turn of each entry that is due, and give those that no other sweep took first."""
    now = timezone.now()
    last_turns = dict(ScheduleEntry.objects.values_list("name", "last_turn"))
    claimed = []
    for entry in entries:
        last_turn = last_turns.get(entry.name)
        if last_turn is None:
            _, is_ours = ScheduleEntry.objects.get_or_create(name=entry.name, defaults={"last_turn": now})
        elif abs(now - last_turn) >= entry.every:  # or a clock that was put back would stop the entry
            unclaimed = ScheduleEntry.objects.filter(name=entry.name, last_turn=last_turn)
            is_ours = unclaimed.update(last_turn=now) == 1
        else:
            is_ours = False
        if is_ours:
            claimed.append(entry)
    return claimed


def _run(entry: Entry) -> None:
    try:
        entry.action()
    except Exception as error:
        if failures.is_outage(error):
            log.warning("The database cut “%s” short. It will be tried again.", entry.name)
        else:
            log.exception("“%s” failed, and will be tried again", entry.name)
    finally:
        connection.close()

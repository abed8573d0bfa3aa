"""Reporting progress."""

from collections.abc import Callable
from dataclasses import dataclass

# Takes the step's name, how much of it is done, and its total. It may raise, to cancel the work.
Progress = Callable[[str, int, int], object]
# Says that one more small piece of a step is done. It may raise too.
Tick = Callable[[], object]


@dataclass
class Ticker:
    """Counts the small pieces of a step whose length is only roughly known. It never reaches the end."""

    progress: Progress
    step: str
    expected: int
    done: int = 0

    def __call__(self) -> None:
        self.progress(self.step, min(self.done, self.expected - 1), self.expected)
        self.done += 1


def quiet(step: str, done: int, total: int) -> None:
    """Reports progress to nobody."""

"""What a report is asked to count. It holds keys and dates, and never a text."""

import hashlib
from dataclasses import dataclass
from datetime import date
from typing import Literal

from pydantic import TypeAdapter

Source = Literal["dataset", "inbox", "file"]
Period = Literal["day", "week", "month"]


@dataclass(frozen=True)
class Choices:
    """A project is named by its `dataset` or, if it has none, by its `model`.

    - model: answers its own question in place of that question's main model
    - source_id: the key of the model that holds the inbox, or of the job that classified the file
    - by: the keys of the splits, each of which breaks the shares down by itself
    - period: for a split by date. With none, the dates' span decides
    """

    dataset: int | None = None
    model: int | None = None
    source: Source = "dataset"
    source_id: int | None = None
    question: int | None = None
    by: tuple[str, ...] = ()
    period: Period | None = None
    since: date | None = None
    until: date | None = None


CHOICES = TypeAdapter(Choices)


def digest(*values: object) -> str:
    """Stand for some plain values in 64 characters."""
    return hashlib.sha256(repr(values).encode()).hexdigest()

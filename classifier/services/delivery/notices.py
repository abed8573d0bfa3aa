"""What a delivery says, whichever way it goes: the message, the verdict, its reasons and a link."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from classifier.models import Delivery


@dataclass(frozen=True)
class Notice:
    """`tray` and `verdict` are the team's words and ours. `subject`, `values` and `why` hold the sender's."""

    key: str
    event: str
    time: datetime
    tray: str
    verdict: str
    why: str
    subject: str
    values: list[tuple[str, str]]
    reply_to: str
    link: str
    data: dict[str, Any]
    # Of a withdrawal: the key of the delivery that it takes back.
    withdraws: str = ""

    @property
    def link_text(self) -> str:
        """What the link offers. A test is not in the inbox, so it cannot be opened or corrected."""
        if self.event == Delivery.Event.TEST:
            return "Open the inbox"
        return "Open it in the inbox, or correct it"

"""The kinds of destination, in one table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from classifier.models import Destination
from classifier.services.delivery import by_mail, by_slack, by_webhook, posting
from classifier.services.delivery.notices import Notice


@dataclass(frozen=True)
class Channel:
    clean_address: Callable[[str], str]
    # Takes the notice, the address and the secrets, newest first. Raises `Refusal` if it was not delivered.
    send: Callable[[Notice, str, Sequence[str]], None]
    # For a kind whose deliveries are signed.
    new_secret: Callable[[], str] | None = None
    # For a kind whose address is itself the secret: gives the part that may be shown.
    hint: Callable[[str], str] | None = None
    seconds_between: float = 0


CHANNELS: dict[str, Channel] = {
    Destination.Kind.MAIL: Channel(by_mail.clean_address, by_mail.send),
    Destination.Kind.WEBHOOK: Channel(posting.clean_url, by_webhook.send, new_secret=by_webhook.new_secret),
    Destination.Kind.SLACK: Channel(
        posting.clean_url, by_slack.send, hint=by_slack.hint, seconds_between=by_slack.SECONDS_BETWEEN
    ),
}

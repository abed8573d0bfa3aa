"""Finding whom a reply should reach, when a list, a form or a colleague stands between them and us."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from classifier.mail.reading import headers, subjects

_SEARCHED_CHARACTERS = 20_000
_MOST_FORWARDS = 10
_MOST_RECIPIENTS_COMPARED = 20
_MOST_WORDS_IN_A_HANDOVER = 25

# Sharing one of these domains does not make two people colleagues.
_PUBLIC_PROVIDER = re.compile(
    r"(?:gmail|googlemail|outlook|hotmail|live|msn|yahoo|ymail|icloud|me|aol|proton|protonmail|gmx|web|mail"
    r"|t-online|orange|free|wanadoo|libero|btinternet|comcast|yandex|qq|163|naver|fastmail|zoho)"
    r"(?:\.com?)?\.[a-z]+"
)
_UNATTENDED = re.compile(
    r".*(?:no[-_.]?reply|do[-_.]?not[-_.]?reply).*|www(?:-data)?|apache|nobody|wordpress|website|mailer"
    r"|(?:web|contact)?[-_.]?forms?(?:[-_.].*)?|notifications?|submissions?"
)
_BUSINESS = re.compile(
    r"(?:info|support|help|service|orders?|billing|sales|accounts?|security|alerts?|team|hello|news|shop"
    r"|contact|customer|receipts?|invoices?|tracking|admin)(?:[-_.]?(?:service|care|desk|letter))?"
)
_FIRST_PERSON = re.compile(r"\b(?:i|my|me|ich|mein\w*|je|j|mon|ma|mi|mis|ik|mijn)\b", re.IGNORECASE)
_SUSPICION = re.compile(r"phish|\b(?:scam|spam|suspicious|genuine|legit|fake)", re.IGNORECASE)
_FORWARD_MARK = re.compile(
    r"^[> -]*(?:(?:begin )?forwarded message|(?:anfang der )?weitergeleiteten? nachricht"
    r"|(?:début du )?message (?:transféré|réexpédié)|(?:inicio del )?mensaje reenviado"
    r"|(?:begin )?doorgestuurd bericht|(?:inizio )?messaggio inoltrato|(?:início da )?mensagem encaminhada)"
    r"[ :-]*$",
    re.IGNORECASE | re.MULTILINE,
)
_FROM_LINE = re.compile(
    r"^[> *]*(?:from|de|von|van|fra|från|da|od|lähettäjä|от|发件人|差出人) ?[:：][ *]*(.*<\n.*|.*)",
    re.IGNORECASE | re.MULTILINE,
)
_REPLY_TO_LINE = re.compile(
    r"^[> *]*(?:reply-to|antwort an|répondre à|responder a) ?:[ *]*(.*)", re.IGNORECASE | re.MULTILINE
)
_ADDRESS_FIELD = re.compile(
    r"^[> *-]*(?:(?:your|customer|contact|sender|reply|ihre|votre|adresse)(?:'s)? )?"
    r"(?:e-?mail|mail|courriel|correo(?: electrónico)?|reply[ -]to|from)(?:[ -]?add?resse?)?"
    r"(?:[ *]*[:=][ *]*\n{0,2}(.*@.*)|[ *]*[ \n]\n?([^\s@]+@[^\s@]+)$)",
    re.IGNORECASE | re.MULTILINE,
)
_WRITER = re.compile(r"[<(]([^\s<>()@]{1,64}@[^\s<>()]{1,255})[>)] (?:wrote|says|writes):", re.IGNORECASE)
_LINK = re.compile(r"<mailto:[^<>]*>")


@dataclass(frozen=True)
class Addressing:
    """A mail as far as it tells who wrote it. `addresses` lists those in a header, by the header's name.

    `body` is its own text, and `enclosed` holds the customer's address of each mail that is attached.
    """

    headers: dict[str, str]
    addresses: Callable[[str], list[str]]
    body: str
    enclosed: Sequence[str]


def reply_address(mail: Addressing) -> str:
    """Give the customer's address, or else the sender's, or else ""."""
    sender = _sender(mail)
    is_from_a_form = _is_from_a_program(mail, sender) and "in-reply-to" not in mail.headers
    if subjects.is_reply(mail.headers.get("subject", "")) and not is_from_a_form:
        return sender
    recipients = (mail.addresses("to") or mail.addresses("delivered-to"))[:_MOST_RECIPIENTS_COMPARED]
    body = mail.body[:_SEARCHED_CHARACTERS]
    note = _cover_note(body)
    forwarded = list(_forwarded_senders(mail, body))
    if forwarded and _SUSPICION.search(note):
        return sender
    is_from_a_colleague = bool(recipients) and all(_are_colleagues(sender, each) for each in recipients)
    if is_from_a_colleague or _is_from_a_program(mail, sender):
        named = [*forwarded, *_addresses_in_fields(body)]
        named += _WRITER.findall(body) if is_from_a_form else []
    elif _only_hands_over(sender, note):
        named = [each for each in forwarded[:1] if not _BUSINESS.fullmatch(_local_part(each))]
    else:
        named = []
    attended = (each for each in named if each and not _is_unattended(each))
    outsiders = (each for each in attended if not any(_are_colleagues(each, own) for own in recipients))
    return next(outsiders, sender)


def _sender(mail: Addressing) -> str:
    """A list puts its own address in Reply-To or in From, and the writer's in a header of its own."""
    is_from_a_list = not {"list-id", "list-post", "mailing-list"}.isdisjoint(mail.headers)
    shared = mail.addresses("to") + mail.addresses("list-post")
    names = ["reply-to", "from"]
    if is_from_a_list:
        shared += mail.addresses("cc")
        names += ["x-original-from", "x-original-sender"]
    shared_keys = {each.casefold() for each in shared}
    candidates = [address for name in names for address in mail.addresses(name)]
    personal = (
        each for each in candidates if each.casefold() not in shared_keys and not _is_unattended(each)
    )
    return next(personal, candidates[0] if candidates else "")


def _forwarded_senders(mail: Addressing, body: str) -> Iterator[str]:
    """List who wrote each mail that this one forwards, the latest first."""
    yield from mail.enclosed
    if subjects.forwarded(mail.headers.get("subject", "")) is None and not _FORWARD_MARK.search(body):
        return
    for line in islice(_FROM_LINE.finditer(body), _MOST_FORWARDS):
        header_block = body[line.start() :].partition("\n\n")[0]
        reply_to = _REPLY_TO_LINE.search(header_block)
        yield (_address_in(reply_to[1]) if reply_to else "") or _address_in(line[1])


def _cover_note(body: str) -> str:
    marks = (_FORWARD_MARK.search(body), _FROM_LINE.search(body))
    return body[: min((mark.start() for mark in marks if mark), default=len(body))]


def _only_hands_over(sender: str, note: str) -> bool:
    """An outsider who forwards a receipt or a letter is the customer, and its sender must get no reply."""
    is_their_own_matter = len(note.split()) > _MOST_WORDS_IN_A_HANDOVER or _FIRST_PERSON.search(note)
    return not is_their_own_matter and not _PUBLIC_PROVIDER.fullmatch(_domain(sender))


def _addresses_in_fields(body: str) -> list[str]:
    return [_address_in(field[1] or field[2]) for field in _ADDRESS_FIELD.finditer(body)]


def _address_in(line: str) -> str:
    """Outlook writes `Ann <ann@example.org<mailto:ann@example.org>>`, and Gmail wraps after the `<`."""
    found = headers.people(_LINK.sub("", line.replace("\n", ""))) or headers.people(line)
    return found[0].address if found else ""


def _is_from_a_program(mail: Addressing, sender: str) -> bool:
    is_generated = mail.headers.get("auto-submitted", "").lower().startswith("auto-")
    return _is_unattended(sender) or (is_generated and not mail.addresses("reply-to"))


def _are_colleagues(one: str, other: str) -> bool:
    if _PUBLIC_PROVIDER.fullmatch(_domain(one)):
        return one.casefold() == other.casefold()
    shorter, longer = sorted([_domain(one), _domain(other)], key=len)
    return f".{longer}".endswith(f".{shorter}")


def _is_unattended(address: str) -> bool:
    return _UNATTENDED.fullmatch(_local_part(address)) is not None


def _local_part(address: str) -> str:
    return address.rpartition("@")[0].casefold()


def _domain(address: str) -> str:
    return address.rpartition("@")[2].casefold()

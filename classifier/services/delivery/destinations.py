"""Adding, changing and removing a model's destinations."""

import copy
from collections.abc import Sequence
from datetime import timedelta

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from classifier.errors import Refusal
from classifier.models import Classifier, Delivery, Destination, Label, bulk
from classifier.models.deliveries import NAME_LENGTH, NOT_TAKEN
from classifier.services import cleaning, encryption
from classifier.services.cells import BadField
from classifier.services.classifiers import versions
from classifier.services.data.label_book import LabelBook
from classifier.services.delivery import matching
from classifier.services.delivery.channels import CHANNELS
from classifier.services.submissions import conditions, message_languages
from classifier.services.submissions.conditions import Conditions
from classifier.services.submissions.inbox_questions import InboxQuestions

Event = Delivery.Event
State = Delivery.State
# The events that give a message to a destination under a label.
VERDICTS = (Event.SORTED, Event.CORRECTED)

MOST_DESTINATIONS = 200
SECRET_OVERLAP = timedelta(days=1)
SECRET_REPEATED_FOR = timedelta(minutes=10)  # a program that lost the first reply sends its request again
ENCRYPTED_AS = "a destination's secret"
UNREADABLE = (
    "Its secret was stored under another CLEARBAYES_SECRET_KEY, and cannot be read. "
    "Open the destination, and make a new secret or give its address again."
)


@transaction.atomic
def add(
    classifier: Classifier,
    *,
    kind: str,
    address: str,
    name: str = "",
    labels: Sequence[str] | None = None,
    questions: Conditions | None = None,
    languages: Sequence[str] = (),
    unsure: bool = False,
    withdrawals: bool = False,
    site: str = "",
) -> tuple[Destination, str | None]:
    """Make a destination for these labels, or for every label. Gives it, and any signing secret.

    With `questions`, a message also needs one of the labels given for each of those,
    and with `languages` it must be in one of them.
    An identical destination is given back instead, with its secret only if it has just been made.
    `site` begins the links in its deliveries while no public address is set.
    """
    destination = Destination(
        classifier=classifier, kind=kind, name=_clean_name(name), withdrawals=withdrawals, site=site
    )
    _set_address(destination, address)
    _set_labels(destination, labels, questions or {}, unsure)
    destination.languages = message_languages.to_store(languages)
    versions.lock(classifier)
    if first := _identical(destination):
        first.name = destination.name or first.name
        first.withdrawals = withdrawals or first.withdrawals
        first.save(update_fields=["name", "withdrawals"])
        is_recent = timezone.now() - first.created < SECRET_REPEATED_FOR
        return first, secret_of(first) if is_recent and is_signed(first) else None
    if classifier.destinations.count() >= MOST_DESTINATIONS:
        raise Refusal(f"A model can have at most {MOST_DESTINATIONS} destinations.")
    destination.save()
    return destination, renew_secret(destination) if is_signed(destination) else None


def _identical(new: Destination) -> Destination | None:
    """Find a destination of the same model that is sent the same messages at the same address."""
    asked = InboxQuestions(new.classifier)

    def terms(destination: Destination) -> tuple[object, ...]:
        labels = None if destination.label_ids is None else asked.labels(destination.label_ids)
        return (
            labels,
            asked.labels(destination.conditions),
            destination.languages,
            _whole_address(destination),
        )

    alike = new.classifier.destinations.filter(kind=new.kind, unsure=new.unsure)
    return next((other for other in alike if terms(other) == terms(new)), None)


@transaction.atomic
def change(
    destination: Destination,
    *,
    address: str,
    labels: Sequence[str] | None,
    unsure: bool,
    questions: Conditions | None = None,
    languages: Sequence[str] = (),
    name: str = "",
    withdrawals: bool = False,
) -> int:
    """Change what a destination is sent and, unless `address` is blank, where.

    The waiting and failed deliveries that it still takes follow it. Gives how many others were cancelled.
    """
    before = copy.copy(destination)
    destination.name = _clean_name(name)
    destination.withdrawals = withdrawals
    changed = ["name", "withdrawals", "label_ids", "conditions", "languages", "unsure"]
    if address:
        changed += _set_address(destination, address)
    _set_labels(destination, labels, questions or {}, unsure)
    destination.languages = message_languages.to_store(languages)
    row = Destination.objects.filter(pk=destination.pk)
    row.update(**{field: getattr(destination, field) for field in changed})

    asked = InboxQuestions(destination.classifier)
    owed = destination.deliveries.undelivered()
    unwanted = [each for each in _kinds_among(owed) if not takes(destination, each, asked)]
    _hand_over(before, unwanted, asked)
    cancelled = sum(_like(each, owed).update(state=State.CANCELLED, problem=NOT_TAKEN) for each in unwanted)
    if before.conditions:
        cancelled += _reconsider_held(destination, asked)
    if _whole_address(destination) != _whole_address(before):
        row.update(not_before=None, test_problem="")
        owed.filter(state=State.FAILED).exclude(event=Event.TEST).update(state=State.WAITING)
        _try_afresh(destination)
    return cancelled


@transaction.atomic
def set_paused(destination: Destination, is_paused: bool) -> None:
    """Pause a destination, whose deliveries then wait for as long as it takes, or resume it."""
    destination.is_paused = is_paused
    is_changed = Destination.objects.filter(pk=destination.pk, is_paused=not is_paused).update(
        is_paused=is_paused
    )
    if is_changed and not is_paused:
        _try_afresh(destination)


def delete(destination: Destination) -> None:
    """Remove a destination, with its log and whatever was still to be delivered to it alone."""
    owed = _kinds_among(destination.deliveries.undelivered())
    _hand_over(destination, owed, InboxQuestions(destination.classifier))
    for _ in bulk.delete(destination.deliveries.all()):
        pass
    Destination.objects.filter(pk=destination.pk).delete()


def _reconsider_held(destination: Destination, asked: InboxQuestions) -> int:
    """Release the held deliveries that need no more answers, and give how many others are not wanted."""
    cancelled = 0
    for delivery in destination.deliveries.filter(state=State.HELD).select_related("submission"):
        submission = delivery.submission
        assert submission
        verdicts = list(submission.verdicts.defer("answer"))
        answers = matching.to_go_by(submission, asked.answers_of(submission, verdicts), asked)
        is_in_language = message_languages.meets(destination.languages, submission.language)
        fits = is_in_language and matching.fits(destination, answers, asked)
        row = Delivery.objects.filter(pk=delivery.pk, state=State.HELD)
        if fits is None:
            continue
        if asked.own_id not in answers and not fits:
            row.delete()  # Where it goes is decided when it leaves Unsure.
        elif fits and submission.tray != submission.Tray.DONE:
            row.update(state=State.WAITING, **matching.remembered(submission, verdicts))
        else:
            cancelled += row.update(state=State.CANCELLED, problem=NOT_TAKEN)
    return cancelled


def _try_afresh(destination: Destination) -> None:
    """Make the deliveries that were backing off due now, with a whole day of attempts before them."""
    failing = destination.deliveries.filter(state=State.WAITING, failing_since__isnull=False)
    failing.update(next_attempt=F("created"), failing_since=None)


def _hand_over(destination: Destination, kinds: Sequence[Delivery], asked: InboxQuestions) -> None:
    """Of two destinations with one recipient only one is owed a message, so the other takes it over."""
    others = destination.classifier.destinations.exclude(pk=destination.pk).order_by("is_paused", "pk")
    twins = [other for other in others if recipient(other) == recipient(destination)]
    for kind in kinds:
        twin = next((each for each in twins if _takes_for_sure(each, kind, asked)), None)
        if twin and kind.event not in (Event.TEST, Event.WITHDRAWN):
            _like(kind, destination.deliveries.undelivered()).update(destination=twin)


def _kinds_among(deliveries: QuerySet[Delivery]) -> list[Delivery]:
    """An unsaved delivery for each event, set of answers and language, to stand for all that have it."""
    kinds = deliveries.values("event", "label_id", "keys", "answers", "language").distinct()
    return [Delivery(**values) for values in kinds]


def _like(kind: Delivery, deliveries: QuerySet[Delivery]) -> QuerySet[Delivery]:
    alike = deliveries.filter(
        event=kind.event, label_id=kind.label_id, keys=kind.keys, language=kind.language
    )
    return alike.filter(answers=kind.answers) if kind.answers else alike.filter(answers__isnull=True)


def is_signed(destination: Destination) -> bool:
    """Tell whether its deliveries carry a signature."""
    return CHANNELS[destination.kind].new_secret is not None


def has_secret_address(destination: Destination) -> bool:
    """Tell whether its `address` is only a hint at the real one."""
    return CHANNELS[destination.kind].hint is not None


def takes_withdrawals(destination: Destination) -> bool:
    """Tell whether it is told to stand down. A program is only if it asks, or it might take that for work."""
    return destination.withdrawals or not is_signed(destination)


def recipient(destination: Destination) -> object:
    """Equal for destinations that reach the same readers. A signed webhook, with its own secret, is alone."""
    address = None if is_signed(destination) else _whole_address(destination)
    return (destination.kind, address) if address else destination.pk


def one_for_each_recipient(candidates: Sequence[Destination]) -> list[Destination]:
    """Leave out the destinations that repeat another's recipient, preferring one that is not paused."""
    chosen: dict[object, Destination] = {}
    for destination in sorted(candidates, key=lambda each: each.is_paused):
        chosen.setdefault(recipient(destination), destination)
    return list(chosen.values())


def has_the_message(destination: Destination, submission_id: int | None) -> bool:
    """Tell whether the destination's recipient was last told that the message is its own."""
    arrived = arrivals(destination, [submission_id] if submission_id else [])
    return bool(arrived) and arrived[-1].event in VERDICTS


def arrivals(destination: Destination, submission_ids: Sequence[int]) -> list[Delivery]:
    """List the deliveries of these messages that have reached a destination's recipient, oldest first."""
    log = Delivery.objects.filter(submission__in=submission_ids).select_related("destination")
    reader = recipient(destination)
    arrived = [
        each for each in log if each.state == State.DELIVERED and recipient(each.destination) == reader
    ]
    return sorted(arrived, key=lambda each: each.pk)


def _whole_address(destination: Destination) -> str | None:
    """The address as it is compared, or None if it cannot be read."""
    if has_secret_address(destination):
        return encryption.decrypt(destination.secret, purpose=ENCRYPTED_AS)
    return (
        destination.address.casefold() if destination.kind == Destination.Kind.MAIL else destination.address
    )


def renew_secret(destination: Destination) -> str:
    """Make a new signing secret, and give it. The one that it replaces signs too, for `SECRET_OVERLAP`."""
    new_secret = CHANNELS[destination.kind].new_secret
    if new_secret is None:
        raise Refusal("Only a signed webhook has a secret.")
    secret = new_secret()
    destination.former_secret = destination.secret
    destination.former_secret_until = timezone.now() + SECRET_OVERLAP
    destination.secret = encryption.encrypt(secret, purpose=ENCRYPTED_AS)
    stored = ("secret", "former_secret", "former_secret_until")
    Destination.objects.filter(pk=destination.pk).update(
        **{name: getattr(destination, name) for name in stored}
    )
    return secret


def secrets_of(destination: Destination) -> list[str]:
    """Read the secret, and then the one that it replaced if that still signs."""
    secrets = [secret_of(destination)]
    until = destination.former_secret_until
    is_overlapping = until is not None and timezone.now() < until
    if is_overlapping and (former := encryption.decrypt(destination.former_secret, purpose=ENCRYPTED_AS)):
        secrets.append(former)
    return secrets


def secret_of(destination: Destination) -> str:
    """Read the stored secret, which is "" for a kind that has none."""
    if not destination.secret:
        return ""
    secret = encryption.decrypt(destination.secret, purpose=ENCRYPTED_AS)
    if secret is None:
        raise Refusal(UNREADABLE)
    return secret


def labels_of(destination: Destination, book: LabelBook) -> list[Label] | None:
    """List a destination's labels as they are today. None stands for every label."""
    if destination.label_ids is None:
        return None
    return list(dict.fromkeys(filter(None, map(book.current, destination.label_ids))))


def takes(destination: Destination, delivery: Delivery, asked: InboxQuestions) -> bool:
    """Tell whether a destination, as it is today, is to be sent such a delivery.

    One that was queued before the destination came to need an answer that it lacks is still sent.
    """
    if delivery.event == Event.TEST:
        return True
    if not message_languages.meets(destination.languages, delivery.language):
        return False
    if delivery.event == Event.UNSURE:
        return destination.unsure
    if delivery.event == Event.WITHDRAWN and not takes_withdrawals(destination):
        return False
    return matching.fits(destination, matching.answers_in(delivery, asked), asked) is not False


def _takes_for_sure(destination: Destination, delivery: Delivery, asked: InboxQuestions) -> bool:
    if not takes(destination, delivery, asked):
        return False
    answers = matching.answers_in(delivery, asked)
    return delivery.event not in VERDICTS or bool(matching.fits(destination, answers, asked))


def unserved(destinations: Sequence[Destination], book: LabelBook) -> list[Label]:
    """List the labels whose messages go to none of these destinations."""
    served = set()
    for destination in destinations:
        labels = labels_of(destination, book)
        if labels is None:
            return []
        served.update(labels)
    return [label for label in book.offered() if label not in served]


def _clean_name(typed: str) -> str:
    name = " ".join(cleaning.storable(typed).split())
    if len(name) > NAME_LENGTH:
        raise BadField("name", f"A name can have at most {NAME_LENGTH} characters.")
    return name


def _set_address(destination: Destination, typed: str) -> list[str]:
    """Give the names of the fields that were set."""
    channel = CHANNELS[destination.kind]
    try:
        address = channel.clean_address(typed)
    except Refusal as refusal:
        raise BadField("address", str(refusal)) from None
    if channel.hint is None:
        destination.address = address
        return ["address"]
    destination.address = channel.hint(address)
    destination.secret = encryption.encrypt(address, purpose=ENCRYPTED_AS)
    return ["address", "secret"]


def _set_labels(
    destination: Destination, names: Sequence[str] | None, questions: Conditions, unsure: bool
) -> None:
    """A question with no label chosen is no condition, as long as another has one."""
    asked = InboxQuestions(destination.classifier)
    if any(question.pk == asked.own_id for question in questions):
        raise BadField("questions", f"Give the labels of “{asked.own}” under “labels”.")
    destination.unsure = unsure
    destination.conditions = conditions.to_store(asked, questions, destination.conditions)
    if names is None or (destination.conditions and not names):
        destination.label_ids = None
        return
    if not names and not unsure:
        raise BadField("labels", "Choose at least one label, or Unsure, or it would be sent nothing.")
    if unknown := [name for name in names if asked.own_book.find(name) is None]:
        raise BadField("labels", f"The model has no label “{unknown[0]}”.")
    destination.label_ids = conditions.identities(asked.own_book, names, destination.label_ids)

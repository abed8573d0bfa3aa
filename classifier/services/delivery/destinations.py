"""Adding, changing and removing a model's destinations."""

from collections.abc import Sequence
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from classifier.errors import Refusal
from classifier.models import Classifier, Destination, Label, bulk
from classifier.services import encryption
from classifier.services.cells import BadField
from classifier.services.classifiers import versions
from classifier.services.data import label_book
from classifier.services.data.label_book import LabelBook
from classifier.services.delivery.channels import CHANNELS

MOST_DESTINATIONS = 200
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
    labels: Sequence[str] | None = None,
    unsure: bool = False,
    site: str = "",
) -> tuple[Destination, str | None]:
    """Make a destination for these labels, or for every label. Gives it, and any signing secret.

    An identical destination is given back instead, with its secret only if it has just been made.
    `site` begins the links in its deliveries while no public address is set.
    """
    destination = Destination(classifier=classifier, kind=kind, site=site)
    _set_address(destination, address)
    _set_labels(destination, labels, unsure)
    versions.lock(classifier)
    if first := _identical(destination):
        is_recent = timezone.now() - first.created < SECRET_REPEATED_FOR
        return first, secret_of(first) if is_recent and is_signed(first) else None
    if classifier.destinations.count() >= MOST_DESTINATIONS:
        raise Refusal(f"A model can have at most {MOST_DESTINATIONS} destinations.")
    destination.save()
    return destination, renew_secret(destination) if is_signed(destination) else None


def _identical(new: Destination) -> Destination | None:
    """Find a destination of the same model that is sent the same messages at the same address."""
    book = label_book.read(new.classifier)

    def terms(destination: Destination) -> tuple[set[Label] | None, str | None]:
        labels = labels_of(destination, book)
        hidden_address = None
        if has_secret_address(destination):
            hidden_address = encryption.decrypt(destination.secret, purpose=ENCRYPTED_AS)
        return None if labels is None else set(labels), hidden_address

    alike = new.classifier.destinations.filter(kind=new.kind, address=new.address, unsure=new.unsure)
    return next((other for other in alike if terms(other) == terms(new)), None)


def change(destination: Destination, *, address: str, labels: Sequence[str] | None, unsure: bool) -> None:
    """Change what a destination is sent and, unless `address` is blank, where. Waiting deliveries follow."""
    changed = ["label_ids", "unsure"]
    if address:
        changed += _set_address(destination, address)
    _set_labels(destination, labels, unsure)
    Destination.objects.filter(pk=destination.pk).update(
        **{name: getattr(destination, name) for name in changed}
    )


def delete(destination: Destination) -> None:
    """Remove a destination, with its log and whatever was still to be delivered to it."""
    for _ in bulk.delete(destination.deliveries.all()):
        pass
    Destination.objects.filter(pk=destination.pk).delete()


def is_signed(destination: Destination) -> bool:
    """Tell whether its deliveries carry a signature."""
    return CHANNELS[destination.kind].new_secret is not None


def has_secret_address(destination: Destination) -> bool:
    """Tell whether its `address` is only a hint at the real one."""
    return CHANNELS[destination.kind].hint is not None


def renew_secret(destination: Destination) -> str:
    """Replace the signing secret, and give the new one."""
    new_secret = CHANNELS[destination.kind].new_secret
    if new_secret is None:
        raise Refusal("Only a signed webhook has a secret.")
    secret = new_secret()
    destination.secret = encryption.encrypt(secret, purpose=ENCRYPTED_AS)
    Destination.objects.filter(pk=destination.pk).update(secret=destination.secret)
    return secret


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


def wants(destination: Destination, label_id: int | None, book: LabelBook) -> bool:
    """Tell whether a destination is sent the messages of this label or, for None, the unsure ones."""
    if label_id is None:
        return destination.unsure
    labels = labels_of(destination, book)
    return labels is None or book.current(label_id) in labels


def unserved(destinations: Sequence[Destination], book: LabelBook) -> list[Label]:
    """List the labels whose messages go to none of these destinations."""
    served = set()
    for destination in destinations:
        labels = labels_of(destination, book)
        if labels is None:
            return []
        served.update(labels)
    return [label for label in book.offered() if label not in served]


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


def _set_labels(destination: Destination, names: Sequence[str] | None, unsure: bool) -> None:
    destination.unsure = unsure
    if names is None:
        destination.label_ids = None
        return
    if not names and not unsure:
        raise BadField("labels", "Choose at least one label, or Unsure, or it would be sent nothing.")
    book = label_book.read(destination.classifier)
    # A label that stays keeps the identities that it was chosen by, so that undoing a merge parts them again.
    earlier = destination.label_ids or []
    label_ids = []
    for name in names:
        label = book.find(name)
        if label is None:
            raise BadField("labels", f"The model has no label “{name}”.")
        label_ids += [pk for pk in earlier if book.same(pk, label.pk)] or [label.pk]
    destination.label_ids = list(dict.fromkeys(label_ids))

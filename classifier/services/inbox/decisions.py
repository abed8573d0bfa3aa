"""What people do with a message. Nothing from outside reaches a dataset except through `review`."""

from django.db import transaction
from django.db.models import QuerySet

from classifier.columns import without_numbers
from classifier.errors import Conflict, Refusal
from classifier.models import Classifier, Dataset, Example, Label, Origin, Submission, User
from classifier.services import cleaning, message_deletion
from classifier.services.data import examples, label_book, labels, revisions
from classifier.services.inbox import erased_messages, moves, sorting
from classifier.services.submissions import contents

Tray = Submission.Tray
OPEN_TRAYS = (Tray.UNSURE, Tray.SORTED)


class Gone(Conflict):
    """The message was deleted."""

    def __init__(self) -> None:
        super().__init__("Someone deleted this message first.")


@transaction.atomic
def review(
    submission: Submission,
    label: str | Label,
    *,
    seen: str | None,
    user: User | None,
    teach: bool = True,
    seen_tray: str | None = None,
) -> str:
    """Confirm or correct a message, add it to the dataset, and give the name of its label.

    `seen` and `seen_tray` are its `label` and tray as the member saw them: no decision is overwritten unseen.
    Without `teach` it makes no example, though one that it made earlier is still relabelled.
    """
    classifier = submission.classifier
    dataset = classifier.dataset
    if dataset:
        revisions.lock(dataset)
    current = _locked(submission)
    chosen = _label_meant(classifier, current, label, declare=not (teach and dataset))
    who = current.reviewed_by or "Someone"
    if current.tray == Tray.DONE and seen_tray != Tray.DONE:
        raise Conflict(f"{who} marked this message as done first. Your choice was not saved.")
    would_teach = teach and is_kept_out(current)
    is_repeat = current.reviewed_by == user and current.label == chosen.name and not would_teach
    if current.label != seen and not is_repeat:
        what = label_book.read(classifier).name(current.sorted_label_id)
        raise Conflict(f"{who} labelled this message {what} first. Your choice was not saved.")
    if current.tray == Tray.SET_ASIDE:
        raise Refusal("This is in the tray Set aside. Say that it is not a robot's first.")

    example_number = current.example_number
    if dataset and (teach or example_of(current)):
        example_number = teach_example(dataset, current, chosen.name, user).number
    moves.move(
        current,
        tray=Tray.REVIEWED,
        sorted_label_id=chosen.pk,
        decided_by=Submission.Decider.PERSON,
        label=chosen.name,
        reviewed_by=user,
        example_number=example_number,
    )
    return chosen.name


def is_kept_out(submission: Submission) -> bool:
    """Whether a person dealt with the message and chose not to add it to the dataset."""
    is_decided = submission.tray in (Tray.REVIEWED, Tray.DONE)
    return is_decided and submission.example_number is None and submission.classifier.dataset_id is not None


def suggestion(submission: Submission) -> int | None:
    """The label that confirming would give: the one it is sorted under, or else the model's best guess."""
    return submission.sorted_label_id or submission.predicted_label_id


def example_of(submission: Submission) -> Example | None:
    """The example that the message became, unless it has been deleted."""
    dataset = submission.classifier.dataset
    if dataset is None or submission.example_number is None:
        return None
    return Example.objects.live(dataset).filter(number=submission.example_number).first()


def teach_example(dataset: Dataset, submission: Submission, label: str, user: User | None) -> Example:
    """Add the message to the dataset under this label, or relabel the example that it already is."""
    if earlier := example_of(submission):
        return examples.relabel(earlier, label, user=user)
    cells = contents.cells_of(submission, dataset.columns)
    typed = contents.cells_of(submission, without_numbers(dataset.columns))
    # A value that is no number stays in the message, and is no part of the example.
    written = [cell and spelling for cell, spelling in zip(cells, typed, strict=True)]
    origin = Origin.CHECKED if submission.spot_check else Origin.REVIEWED
    [example] = examples.add(
        dataset,
        [(cells, label)],
        user=user,
        written=[written],
        origin=origin,
        sender=erased_messages.sender_of(submission),
        message_digest=next(iter(erased_messages.digests_of(submission)), None),
    )
    return example


@transaction.atomic
def mark_done(submission: Submission, *, user: User | None) -> bool:
    """Take a message out of Unsure or Sorted with its label as it is, teaching nothing. Gives if it moved."""
    current = _locked(submission)
    return current.tray in OPEN_TRAYS and moves.move(current, tray=Tray.DONE, reviewed_by=user)


@transaction.atomic
def reopen(submission: Submission) -> bool:
    """Put a message that was marked done back where it was. Gives whether it moved."""
    current = _locked(submission)
    tray = Tray.SORTED if current.sorted_label_id else Tray.UNSURE
    return current.tray == Tray.DONE and moves.move(current, tray=tray, reviewed_by=None)


def release(submission: Submission) -> bool:
    """Take a message out of the tray Set aside and sort it. Gives whether it was there."""
    if submission.tray != Tray.SET_ASIDE:
        return False
    is_released = moves.move(submission, tray=Tray.UNSURE, status=Submission.WAITING)
    if is_released:
        sorting.try_to_sort(submission)
    return is_released


def delete(submissions: QuerySet[Submission]) -> int:
    """Delete messages, and give how many. Examples that were made from them stay in the dataset."""
    return message_deletion.delete(submissions)


def _locked(submission: Submission) -> Submission:
    current = Submission.objects.select_for_update(no_key=True).filter(pk=submission.pk).first()
    if current is None:
        raise Gone
    current.classifier = submission.classifier
    return current


def _label_meant(classifier: Classifier, submission: Submission, label: str | Label, declare: bool) -> Label:
    """A label, or the name that the model gave, is followed through any renaming since the page was drawn."""
    book = label_book.read(classifier)
    if isinstance(label, Label):
        return book.follow(label)
    if cleaning.clean_label(label) is None:
        raise Refusal("Choose a label.")
    predicted = book.current(submission.predicted_label_id)
    if predicted and label == submission.predicted and book.find(label) is None:
        return predicted
    return labels.obtain(classifier, label, declare=declare and book.find(label) is None)

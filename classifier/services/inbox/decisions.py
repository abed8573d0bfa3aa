"""What people do with a message. Nothing from outside reaches a dataset except through `review`."""

from django.db import transaction
from django.db.models import QuerySet

from classifier.columns import without_numbers
from classifier.errors import Conflict, Refusal
from classifier.models import Classifier, Dataset, Example, Label, Submission, User
from classifier.services import cleaning, conversation_entries, message_deletion
from classifier.services.data import examples, label_book, labels, revisions
from classifier.services.inbox import erased_messages, moves, sorting
from classifier.services.inbox.replies import conversations, mail_threads
from classifier.services.submissions import contents, random_checks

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
    seen_up_to: int | None = None,
) -> str:
    """Confirm or correct a message with its conversation, add it to the dataset, and give its label's name.

    `seen` and `seen_tray` are its `label` and tray as the member saw them: no decision is overwritten unseen.
    A reply that is newer than the message `seen_up_to` gets the label, but stays open.
    Without `teach` it makes no example, though one that it made earlier is still relabelled.
    Of a reply that follows another message, it is that other which becomes the example.
    """
    classifier = submission.classifier
    dataset = classifier.dataset
    if dataset:
        revisions.lock(dataset)
    current, messages = locked(submission)
    leader = conversations.leader_of(current, messages)
    teach = teach and may_teach(current, leader)
    chosen = _label_meant(classifier, leader, label, declare=not (teach and dataset))
    who = current.reviewed_by or "Someone"
    if current.tray == Tray.DONE and seen_tray != Tray.DONE:
        raise Conflict(f"{who} marked this message as done first. Your choice was not saved.")
    would_teach = teach and is_kept_out(leader)
    is_repeat = current.reviewed_by == user and current.label == chosen.name and not would_teach
    was_reviewed_since = current.tray == Tray.REVIEWED and seen_tray in OPEN_TRAYS
    if (current.label != seen or was_reviewed_since) and not is_repeat:
        what = label_book.read(classifier).name(current.sorted_label_id)
        raise Conflict(f"{who} labelled this message {what} first. Your choice was not saved.")
    if current.tray == Tray.SET_ASIDE:
        raise Refusal("This is in the tray Set aside. Say that it is not a robot's first.")

    example_number = leader.example_number
    if dataset and (teach or example_of(leader)):
        example_number = teach_example(dataset, leader, chosen.name, user).number
    moves.move(
        leader,
        leads=True,
        seen_up_to=seen_up_to or messages[-1].pk,
        tray=Tray.REVIEWED,
        sorted_label_id=chosen.pk,
        decided_by=Submission.Decider.PERSON,
        label=chosen.name,
        reviewed_by=user,
        example_number=example_number,
    )
    return chosen.name


def may_teach(submission: Submission, leader: Submission) -> bool:
    """Whether reviewing a message may make an example of the one that it follows.

    A new reply does not undo a person's choice to keep that one out of the dataset.
    """
    is_reopened = submission.tray in OPEN_TRAYS and leader.tray not in OPEN_TRAYS
    return not leader.is_inherited and not is_reopened


def is_kept_out(submission: Submission) -> bool:
    """Whether a person dealt with the message and chose not to add it to the dataset."""
    is_decided = submission.tray in (Tray.REVIEWED, Tray.DONE)
    return is_decided and submission.example_number is None and submission.classifier.dataset_id is not None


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
    random_checks.count_those_waiting_for(submission, dataset)
    [example] = examples.add(
        dataset,
        [(cells, label)],
        user=user,
        written=[written],
        origin=random_checks.origin_of(submission),
        sender=erased_messages.sender_of(submission),
        message_digest=next(iter(erased_messages.digests_of(submission)), None),
    )
    return example


@transaction.atomic
def mark_done(submission: Submission, *, user: User | None, seen_up_to: int | None = None) -> bool:
    """Take a conversation out of Unsure or Sorted with its label as it is. Gives whether it moved.

    It teaches nothing. A reply that is newer than the message `seen_up_to` stays open.
    """
    current, messages = locked(submission)
    if current.tray not in OPEN_TRAYS:
        return False
    for each in messages:
        if each.tray in OPEN_TRAYS and each.pk <= (seen_up_to or messages[-1].pk):
            moves.move_alone(each, {"tray": Tray.DONE, "reviewed_by": user})
    conversation_entries.mark_entry(messages)
    return True


@transaction.atomic
def reopen(submission: Submission) -> bool:
    """Put a conversation that was marked done back where it was. Gives whether it moved."""
    current, messages = locked(submission)
    if current.tray != Tray.DONE:
        return False
    for each in messages:
        if each.tray == Tray.DONE:
            tray = Tray.SORTED if each.sorted_label_id else Tray.UNSURE
            moves.move_alone(each, {"tray": tray, "reviewed_by": None})
    conversation_entries.mark_entry(messages)
    return True


def release(submission: Submission) -> bool:
    """Take a message out of the tray Set aside and sort it. Gives whether it was there."""
    if submission.tray != Tray.SET_ASIDE:
        return False
    with transaction.atomic():
        if not moves.move(submission, tray=Tray.UNSURE, status=Submission.WAITING):
            return False
        mail_threads.join(submission)
    sorting.try_to_sort(submission)
    return True


def delete(submissions: QuerySet[Submission]) -> int:
    """Delete messages, and give how many. Examples that were made from them stay in the dataset."""
    return message_deletion.delete(submissions)


def locked(submission: Submission) -> tuple[Submission, list[Submission]]:
    """Lock a message's conversation. Give the message as it now stands, and all of them, oldest first."""
    messages = conversations.lock(submission)
    if not messages:
        raise Gone
    return messages[messages.index(submission)], messages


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

"""Keeping a reviewed message's label the same as that of the example which it became."""

from collections import defaultdict

from django.db.models import Min, OuterRef, QuerySet, Subquery

from classifier.models import Classifier, Dataset, Example, Inbox, Label, Submission
from classifier.services.data import label_book

IDS_PER_WRITE = 500


def catch_up(classifier: Classifier) -> None:
    """Give messages the labels that their examples were given since the last call. Call it before reading.

    Tidying a dataset is no news to whoever received a message, so nothing is delivered again.
    A message whose example was deleted or unlabelled keeps the label that it had.
    """
    dataset = classifier.dataset
    if dataset is None:
        return
    taught = classifier.submissions.filter(example_number__isnull=False)
    inbox = Inbox.objects.filter(classifier=classifier, followed_revision__lt=dataset.revision)
    followed = inbox.values_list("followed_revision", flat=True).first()
    if followed is None or not taught.exists():
        return
    reached = _last_whole_revision(dataset)
    if reached <= followed:
        return
    changed = Example.objects.live(dataset).filter(added__gt=followed)
    for (before, label), ids in _outdated(classifier, taught, changed).items():
        for start in range(0, len(ids), IDS_PER_WRITE):
            unchanged = Submission.objects.filter(
                pk__in=ids[start : start + IDS_PER_WRITE], sorted_label=before
            )
            unchanged.update(sorted_label=label, label=label.name)
    inbox.update(followed_revision=reached)


def _last_whole_revision(dataset: Dataset) -> int:
    """An open revision may yet change examples, so the next call must look at it again."""
    first_open = dataset.changes.filter(is_open=True).aggregate(first=Min("revision"))["first"]
    return min(first_open - 1, dataset.revision) if first_open else dataset.revision


def _outdated(
    classifier: Classifier, taught: QuerySet[Submission], changed: QuerySet[Example]
) -> dict[tuple[int | None, Label], list[int]]:
    """The ids of the messages to relabel, by the label that they have and the one that they should have."""
    its_example = changed.filter(number=OuterRef("example_number"))
    affected = taught.filter(example_number__in=changed.values("number"))
    rows = list(affected.values_list("pk", "sorted_label", Subquery(its_example.values("label")[:1])))
    book = label_book.read(classifier)
    outdated = defaultdict(list)
    for pk, before, name in rows:
        label = book.named(name) if name else None
        if label and book.current(before) != label:
            outdated[before, label].append(pk)
    return outdated

"""Reviewing submissions. Nothing from outside reaches a dataset except through `review`."""

from collections.abc import Iterator, Sequence
from typing import BinaryIO

from django.db import transaction
from django.db.models import QuerySet

from classifier import tabular
from classifier.columns import Cells, Column
from classifier.errors import Conflict, Refusal
from classifier.models import Dataset, Example, PublicForm, Submission, User
from classifier.services import cleaning
from classifier.services.data import examples, labels, revisions
from classifier.services.intake import public_forms

ABOUT = ("submission", "received", "predicted", "probability", "status", "version", "label", "reviewed by")


def tray(form: PublicForm, name: str, label: str | None = None) -> QuerySet[Submission]:
    """Newest first. The trays are "new" (perhaps of one predicted label), "unsure", "reviewed" and "all"."""
    everything = form.submissions.order_by("-pk")
    if name == "reviewed":
        return everything.exclude(label=None)
    if name == "unsure":
        return everything.filter(label=None).exclude(status="ok")
    if name == "new":
        sure = everything.filter(label=None, status="ok")
        return sure if label is None else sure.filter(predicted=label)
    return everything


def offered(submission: Submission, ranked: Sequence[str]) -> list[str]:
    """The labels to choose from, by today's names: the predicted one, then those `ranked`, then the rest."""
    model = submission.form.classifier
    predicted = [submission.predicted] if submission.predicted else []
    if model.dataset is None:
        return list(dict.fromkeys([*predicted, *ranked, *(model.live.model.labels if model.live else ())]))
    in_use = list(model.dataset.labels.in_use().values_list("name", flat=True))
    now = labels.names_now(model.dataset, [*predicted, *ranked])
    likeliest = [new for old, new in now.items() if new in in_use or old in predicted]
    return list(dict.fromkeys([*likeliest, *in_use]))


@transaction.atomic
def review(submission: Submission, label: str, *, seen: str | None, user: User) -> str:
    """Confirm or correct it, and add it to the dataset. `seen` is the decision that the member was shown."""
    dataset = submission.form.classifier.dataset
    predicted = submission.predicted
    if dataset:
        revisions.lock(dataset)
        predicted = predicted and labels.names_now(dataset, [predicted])[predicted]
    label = predicted if predicted and label == submission.predicted else label
    chosen = labels.meant(dataset, label) if dataset else cleaning.clean_label(label)
    if chosen is None:
        raise Refusal("Choose a label.")
    current = Submission.objects.select_for_update().filter(pk=submission.pk).first()
    if current is None:
        raise Conflict("Someone deleted this submission first.")
    if current.label != seen:
        who = current.reviewed_by or "Someone"
        raise Conflict(f"{who} labelled this submission {current.label} first. Your choice was not saved.")
    if dataset:
        current.example_number = teach(dataset, current, chosen, user).number
    current.label, current.reviewed_by = chosen, user
    current.predicted = predicted or current.predicted  # or confirming a renamed label would be disagreeing
    current.save(update_fields=["label", "reviewed_by", "example_number", "predicted"])
    return chosen


def teach(dataset: Dataset, submission: Submission, label: str, user: User) -> Example:
    earlier = Example.objects.live(dataset).filter(number=submission.example_number or 0).first()
    if earlier:
        return examples.relabel(earlier, label, user=user)
    return examples.add(dataset, [(public_forms.cells_of(submission, dataset.columns), label)], user=user)[0]


def delete(submissions: QuerySet[Submission]) -> int:
    """Examples that were made from them stay in the dataset."""
    return submissions.delete()[0]


def export(form: PublicForm, submissions: QuerySet[Submission], file: BinaryIO, format: str) -> None:
    names = dict.fromkeys(column.name for column in public_forms.columns(form.classifier))
    for fields, extras in submissions.values_list("fields", "extras").iterator():
        names.update(dict.fromkeys([*fields, *extras]))
    numbers = ("submission", "probability", "version")
    columns = [Column(name, "number" if name in numbers else "text") for name in ABOUT]
    columns += [Column(f"{name} (sent)" if name in ABOUT else name, "text") for name in names]
    tabular.write(file, format, columns, rows(submissions, list(names)))


def rows(submissions: QuerySet[Submission], names: list[str]) -> Iterator[Cells]:
    about = ("pk", "created", "predicted", "probability", "status", "version__number", "label")
    found = submissions.order_by("pk").values_list(*about, "reviewed_by__username", "fields", "extras")
    for pk, created, *facts, fields, extras in found.iterator():
        known = [None if fact is None else str(fact) for fact in facts]
        yield [str(pk), created.isoformat(timespec="seconds"), *known, *map((extras | fields).get, names)]

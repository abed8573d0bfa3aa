"""The released helpers of the inbox's pages."""

from dataclasses import dataclass
from datetime import date
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from classifier.errors import Conflict
from classifier.models import Classifier, PublicForm, Submission
from classifier.services.data import label_book
from classifier.services.intake.health import Health
from classifier.web.inbox import filters, reviewing, trends
from classifier.web.pages import Request


@dataclass(frozen=True)
class Bar:
    """One day of a label's messages."""

    day: date
    count: int
    x: int
    height: int

    @property
    def y(self) -> int:
        return trends.HEIGHT - self.height


def volume(form: PublicForm, colours: dict[str, int]) -> list[dict[str, Any]]:
    """A row for each label, busiest first, with a bar for each day that had messages."""
    health = Health(form.classifier)
    daily = {label and label.name: counts for label, counts in health.daily().items()}
    tallest = max((max(counts.values()) for counts in daily.values()), default=1)
    rows = trends.volume_rows(health)
    for row in rows:
        counts = daily[row["label"]]
        row["colour"] = colours.get(row["label"])
        row["bars"] = [
            Bar(day, counts[day], index * trends.BAR_SPACING, trends.bar_height(counts[day], tallest))
            for index, day in enumerate(health.days)
            if counts[day]
        ]
    return rows


def agreement(form: PublicForm) -> dict[str, Any]:
    """How often people agreed with the form's model."""
    return trends.agreement_counts(Health(form.classifier))


def label_trays(form: PublicForm, colours: dict[str, int]) -> list[dict[str, Any]]:
    """The size of each label's part of Sorted, largest first."""
    sizes = Health(form.classifier).sizes.sorted_by_label
    rows = [
        {"label": label.name, "size": size, "colour": colours.get(label.name)}
        for label, size in sizes.items()
    ]
    return sorted(rows, key=lambda row: (-row["size"], row["label"]))


def explanation(model: Classifier, submission: Submission) -> dict[str, Any]:
    """The summary of a message's calculation, if its version can still answer."""
    summary = reviewing._explanation(model, submission)
    return {"summary": summary} if summary else {}


def next_page(request: Request, model: Classifier, submission: Submission) -> str:
    """The address of the next message in the request's tray or, after its last, of the tray."""
    query = filters.query_in(request)
    selected = filters.selection_in(request).messages(model, label_book.read(model))
    if older := selected.filter(pk__lt=submission.pk).first():
        return reverse("submission", args=[model.pk, older.pk], query=query)
    return reverse("inbox", args=[model.pk], query=query)


def review(request: Request, model: Classifier, submission: Submission, onward: str) -> HttpResponse:
    """Give a message the posted label, and lead `onward` unless someone else got there first."""
    try:
        messages.success(request, reviewing._review(request, model, submission))
    except Conflict as conflict:
        messages.error(request, str(conflict))
        return redirect(request.get_full_path())
    return redirect(onward)

"""The trays and the list of messages, which stand beside an open message or the inbox's health."""

from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.db.models import QuerySet

from classifier.models import Classifier, Label, Submission, User
from classifier.services.data.label_book import LabelBook
from classifier.services.inbox import claims, decisions, inboxes, trays
from classifier.services.inbox.trays import Selection
from classifier.web.inbox import filters

PER_PAGE = 30
LAST_PAGE = 1_000_000
Tray = Submission.Tray
TITLES = {
    Tray.UNSURE: "Unsure",
    Tray.SORTED: "Sorted",
    trays.TO_CHECK: "To check",
    Tray.REVIEWED: "Reviewed",
    Tray.DONE: "Done",
    trays.EVERYTHING: "Everything",
    Tray.SET_ASIDE: "Set aside",
}
HIDDEN_WHILE_EMPTY = (trays.TO_CHECK, Tray.SET_ASIDE)


class Row(NamedTuple):
    """A message with its labels as they are today. `suggested` is the one that confirming gives."""

    submission: Submission
    predicted: Label | None
    sorted_under: Label | None
    suggested: Label | None
    holder: User | None


def row_of(submission: Submission, book: LabelBook, user: User) -> Row:
    """A message as one person sees it."""
    return Row(
        submission,
        predicted=book.current(submission.predicted_label_id),
        sorted_under=book.current(submission.sorted_label_id),
        suggested=book.current(decisions.suggestion(submission)),
        holder=claims.other_holder(submission, user),
    )


def rows_of(messages: QuerySet[Submission], book: LabelBook, user: User) -> list[Row]:
    """The rows for a slice of messages. Their ids come from an index, so that a late page reads no others."""
    ids = list(messages.values_list("pk", flat=True))
    found = Submission.objects.filter(pk__in=ids).select_related("held_by").defer("answer", "search_text")
    return [row_of(each, book, user) for each in found.order_by("-pk")]


def context(
    model: Classifier, book: LabelBook, sizes: trays.Sizes, selection: Selection, page: int, user: User
) -> dict[str, Any]:
    """What `inbox/inbox.html` needs in order to draw everything but the pane beside the list."""
    start = (min(page, LAST_PAGE) - 1) * PER_PAGE
    rows = rows_of(selection.messages(model, book)[start : start + PER_PAGE + 1], book, user)
    return {
        "selection": selection,
        "query": urlencode(filters.as_query(selection, model)),
        "trays": _trays(sizes, selection),
        "tray_title": TITLES[selection.tray],
        "tray_size": None if selection.tray in sizes.approximate else sizes.trays[selection.tray],
        "by_label": sizes.sorted_by_label.most_common(),
        "chosen_label": book.find(selection.label) if selection.label else None,
        "labels": sorted(book.offered(), key=lambda label: label.name.casefold()),
        "sources": Submission.Source.choices,
        "rows": rows[:PER_PAGE],
        "newer_page": page - 1,
        "older_page": page + 1 if len(rows) > PER_PAGE else None,
        "is_on_hold": inboxes.is_on_hold(model),
        "lowest_target": inboxes.TARGETS[-1],
    }


def page_holding(submission: Submission, messages: QuerySet[Submission]) -> int:
    """The number of the page on which a message is listed, or would be."""
    return messages.filter(pk__gt=submission.pk).count() // PER_PAGE + 1


def _trays(sizes: trays.Sizes, selection: Selection) -> list[dict[str, Any]]:
    return [
        {"name": name, "title": title, "size": sizes.trays[name], "is_approximate": name in sizes.approximate}
        for name, title in TITLES.items()
        if sizes.trays[name] or name == selection.tray or name not in HIDDEN_WHILE_EMPTY
    ]

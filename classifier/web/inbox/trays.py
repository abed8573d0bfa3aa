"""The inbox's own page, and its export."""

import tempfile
from typing import BinaryIO, cast

from django.http import FileResponse, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse

from classifier import access, tabular
from classifier.models import PublicForm, Role, Submission
from classifier.services.data import label_book
from classifier.services.intake import following, inbox_exports, inboxes, piles, trays
from classifier.services.intake.health import Health
from classifier.web.inbox import filters, listing, trends
from classifier.web.pages import Request, page

Tray = Submission.Tray


def inbox(request: Request, pk: int) -> HttpResponse:
    model = access.classifier(request.user, pk, Role.VIEWER)
    following.catch_up(model)
    book = label_book.read(model)
    sizes = trays.sizes(model, book)
    if not sizes.trays.total():
        return page(
            request,
            "inbox/empty.html",
            model=model,
            form=PublicForm.objects.filter(classifier=model).first(),
            is_on_hold=inboxes.is_on_hold(model),
            lowest_target=inboxes.TARGETS[-1],
        )
    if not request.GET and not sizes.trays[Tray.SORTED]:
        first = Tray.UNSURE if sizes.trays[Tray.UNSURE] else trays.EVERYTHING
        return redirect(reverse("inbox", args=[pk], query={"tray": first}))
    number = max([1, *filters.whole_numbers(request.GET.getlist("page"))])
    health = Health(model, book)
    return page(
        request,
        "inbox/inbox.html",
        model=model,
        health=health,
        piles=piles.find(model),
        volume=trends.volume(health),
        agreement=trends.agreement(health),
        **listing.context(model, book, sizes, filters.selection_in(request), number, request.user),
    )


def export(request: Request, pk: int) -> HttpResponseBase:
    model = access.classifier(request.user, pk, Role.VIEWER)
    format = request.GET.get("format", "csv")
    selection = filters.selection_in(request)
    following.catch_up(model)
    submissions = selection.messages(model, label_book.read(model))
    if inbox_exports.is_large(submissions):
        return redirect(inbox_exports.start(model, selection, format, user=request.user))
    file = cast(BinaryIO, tempfile.TemporaryFile())  # noqa: SIM115  (the response closes it)
    inbox_exports.write(model, submissions, file, format)
    file.seek(0)
    content_type = tabular.CONTENT_TYPES[format]
    return FileResponse(file, as_attachment=True, filename=f"inbox.{format}", content_type=content_type)

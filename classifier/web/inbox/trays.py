import tempfile
from typing import Any, BinaryIO, cast

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, QuerySet
from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.views.decorators.http import require_POST

from classifier import access, tabular
from classifier.models import Classifier, PublicForm, Role, Submission
from classifier.services.intake import inbox as service
from classifier.web.inbox import trends
from classifier.web.pages import Request, page

PER_PAGE = 30


def chosen(request: Request, form: PublicForm) -> QuerySet[Submission]:
    return service.tray(form, request.GET.get("tray", "new"), request.GET.get("label"))


def tray_query(request: Request) -> dict[str, str]:
    return {name: request.GET[name] for name in ("tray", "label") if name in request.GET}


def colours_of(model: Classifier) -> dict[str, int]:
    if model.dataset:
        return dict(model.dataset.labels.values_list("name", "colour"))
    return model.live.label_colours if model.live else {}


def inbox(request: Request, pk: int) -> HttpResponse:
    model = access.classifier(request.user, pk, Role.VIEWER)
    form = PublicForm.objects.filter(classifier=model).first()
    if form is None or not form.submissions.exists():
        return page(request, "inbox/empty.html", model=model, form=form)
    counts = {name: service.tray(form, name).count() for name in ("new", "unsure", "reviewed", "all")}
    if not request.GET and not counts["new"]:
        return redirect(reverse("inbox", args=[pk], query={"tray": "unsure" if counts["unsure"] else "all"}))
    colours = colours_of(model)
    shown = Paginator(chosen(request, form), PER_PAGE).get_page(request.GET.get("page"))
    return page(
        request,
        "inbox/inbox.html",
        model=model,
        tray=request.GET.get("tray", "new"),
        counts=counts,
        by_label=label_trays(form, colours),
        page=shown,
        rows=[(each, colours.get(each.predicted or ""), colours.get(each.label or "")) for each in shown],
        volume=trends.volume(form, colours),
        agreement=trends.agreement(form),
    )


def label_trays(form: PublicForm, colours: dict[str, int]) -> list[dict[str, Any]]:
    sizes = service.tray(form, "new").values_list("predicted").annotate(size=Count("pk"))
    return [
        {"label": label, "size": size, "colour": colours.get(label or "")}
        for label, size in sizes.order_by("-size", "predicted")
    ]


def export(request: Request, pk: int) -> FileResponse:
    form = get_object_or_404(PublicForm, classifier=access.classifier(request.user, pk, Role.VIEWER))
    format = request.GET.get("format", "csv")
    file = cast(BinaryIO, tempfile.TemporaryFile())  # noqa: SIM115  (the response closes it)
    service.export(form, chosen(request, form), file, format)
    file.seek(0)
    content_type = tabular.CONTENT_TYPES[format]
    return FileResponse(file, as_attachment=True, filename=f"inbox.{format}", content_type=content_type)


@require_POST
def delete(request: Request, pk: int) -> HttpResponse:
    form = get_object_or_404(PublicForm, classifier=access.classifier(request.user, pk, Role.EDITOR))
    ticked = numbers(request.POST.getlist("submission"))
    doomed = form.submissions.filter(pk__in=ticked)
    if newest := numbers(request.POST.getlist("all_up_to")):
        # Not those that arrived after the page was drawn.
        doomed = chosen(request, form).filter(pk__lte=newest[0])
    if count := service.delete(doomed):
        messages.success(request, f"Deleted {count:,} submission{pluralize(count)}.")
    else:
        messages.warning(request, "Tick the submissions to delete first.")
    return redirect(reverse("inbox", args=[pk], query=tray_query(request)))


def numbers(texts: list[str]) -> list[int]:
    return [int(text) for text in texts if text.isdecimal() and len(text) < 19]

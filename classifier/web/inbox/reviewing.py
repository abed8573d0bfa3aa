from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse

from classifier import access
from classifier.errors import Conflict
from classifier.models import Classifier, Role, Stage, Submission
from classifier.services import cleaning
from classifier.services.intake import inbox, public_forms
from classifier.web.calculations.summary import summarise
from classifier.web.inbox import trays
from classifier.web.pages import Request, page

KEYED = 9


def submission(request: Request, pk: int, submission_pk: int) -> HttpResponse:
    model = access.classifier(request.user, pk, Role.LABELLER if request.method == "POST" else Role.VIEWER)
    submission = get_object_or_404(Submission, form__classifier=model, pk=submission_pk)
    onward = next_page(request, model, submission)
    if request.method == "POST":
        return review(request, model, submission, onward)
    colours = trays.colours_of(model)
    explained = explanation(model, submission)
    ranked = [label.name for label in explained["summary"].labels] if explained else []
    likeliest = inbox.offered(submission, ranked)
    return page(
        request,
        "inbox/submission.html",
        model=model,
        submission=submission,
        sent=list((submission.fields | submission.extras).items()),
        colour=colours.get(submission.predicted or ""),
        label_colour=colours.get(submission.label or ""),
        keyed=[(label, colours.get(label)) for label in likeliest[:KEYED]],
        all_labels=sorted(likeliest),
        onward=onward,
        **explained,
    )


def explanation(model: Classifier, submission: Submission) -> dict[str, Any]:
    """Worked on the version that decided it, while that still has its counts."""
    version = submission.version
    if version is None or version.pruned or version.stage != Stage.READY:
        return {}
    cells = public_forms.cells_of(submission, version.model.columns)
    # The dial may have moved since; the page repeats what was decided then.
    summary = summarise(version, cells, threshold=1.0 if submission.status == "unsure" else 0.0)
    return {"summary": summary}


def next_page(request: Request, model: Classifier, submission: Submission) -> str:
    """The next in this tray, or the tray itself after its last."""
    query = trays.tray_query(request)
    if older := trays.chosen(request, submission.form).filter(pk__lt=submission.pk).first():
        return reverse("submission", args=[model.pk, older.pk], query=query)
    return reverse("inbox", args=[model.pk], query=query)


def review(request: Request, model: Classifier, submission: Submission, onward: str) -> HttpResponse:
    label = cleaning.storable(request.POST.get("label", ""))
    try:
        label = inbox.review(submission, label, seen=request.POST.get("seen") or None, user=request.user)
    except Conflict as conflict:
        messages.error(request, str(conflict))
        return redirect(request.get_full_path())
    learnt = f" and added to “{model.dataset}” for the next version to learn from" if model.dataset else ""
    messages.success(request, f"Labelled {label}{learnt}.")
    return redirect(onward)

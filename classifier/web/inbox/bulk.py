"""Acting on the ticked messages, or on a whole tray."""

from collections.abc import Callable

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from classifier import access
from classifier.errors import Busy, Conflict, Refusal
from classifier.models import Classifier, Role, Submission
from classifier.services import cleaning
from classifier.services.data import label_book
from classifier.services.data.revisions import counted
from classifier.services.inbox import claims, decisions
from classifier.web.inbox import filters
from classifier.web.pages import Request

MOST_TICKED = 200

# Does something to one message, and gives whether it could.
Action = Callable[[Submission], bool]


@require_POST
def change(request: Request, pk: int) -> HttpResponse:
    model = access.classifier(request.user, pk, Role.LABELLER)
    ticked = list(_ticked(request, model).order_by("pk"))
    if not ticked:
        messages.warning(request, "Tick some messages first.")
        return _back(request, model)
    did, action = _action(request, model)
    changed = 0
    why = "Each was already dealt with, is open in front of someone else, or has no label to confirm."
    try:
        for submission in ticked:
            if _try(request, action, submission):
                changed += 1
    except Refusal as refusal:
        why = str(refusal)
    if changed:
        messages.success(request, did.format(counted(changed, "message")))
    if left := len(ticked) - changed:
        messages.warning(request, f"Left alone: {counted(left, 'message')}. {why}")
    return _back(request, model)


@require_POST
def delete(request: Request, pk: int) -> HttpResponse:
    model = access.classifier(request.user, pk, Role.EDITOR)
    doomed = _ticked(request, model)
    if newest := filters.whole_numbers(request.POST.getlist("all_up_to")):
        # Not those that arrived after the page was drawn.
        selected = filters.selection_in(request).messages(model, label_book.read(model))
        doomed = selected.filter(pk__lte=newest[0])
    if count := decisions.delete(doomed):
        messages.success(request, f"Deleted {counted(count, 'submission')}.")
    else:
        messages.warning(request, "Tick the messages to delete first.")
    return _back(request, model)


def _ticked(request: Request, model: Classifier) -> QuerySet[Submission]:
    ids = filters.whole_numbers(request.POST.getlist("submission"))
    if len(ids) > MOST_TICKED:
        raise Refusal(f"At most {MOST_TICKED} messages can be ticked at once.")
    return model.submissions.filter(pk__in=ids)


def _action(request: Request, model: Classifier) -> tuple[str, Action]:
    """What the pressed button does to each message, with the sentence that reports it."""
    user = request.user
    book = label_book.read(model)
    typed = cleaning.storable(request.POST.get("label", ""))

    def confirm(submission: Submission) -> bool:
        """With the label that the list showed, even if a new version has sorted it otherwise since."""
        shown = filters.whole_numbers(request.POST.getlist(f"suggested-{submission.pk}"))
        label = book.current(shown[0] if shown else decisions.suggestion(submission))
        return label is not None and bool(decisions.review(submission, label, seen=None, user=user))

    def give_label(submission: Submission) -> bool:
        seen = request.POST.get(f"seen-{submission.pk}") or None
        return bool(decisions.review(submission, typed, seen=seen, user=user))

    match request.POST.get("action"):
        case "confirm":
            return "Confirmed {}.", confirm
        case "label":
            return "Labelled {}.", give_label
        case "done":
            return "Marked {} as done.", lambda submission: decisions.mark_done(submission, user=user)
        case "reopen":
            return "Put {} back.", decisions.reopen
        case "release":
            return "Took {} out of the tray Set aside.", decisions.release
    raise Refusal("Press one of the buttons under the list.")


def _try(request: Request, action: Action, submission: Submission) -> bool:
    if claims.other_holder(submission, request.user):
        return False
    try:
        return action(submission)
    except Busy:
        raise
    except Conflict:
        return False


def _back(request: Request, model: Classifier) -> HttpResponse:
    return redirect(reverse("inbox", args=[model.pk], query=filters.query_in(request)))

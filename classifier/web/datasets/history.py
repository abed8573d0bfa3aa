from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from classifier import access
from classifier.errors import Refusal
from classifier.models import Change, Role
from classifier.services.data import history, large_changes, undoing
from classifier.services.review import own_answers
from classifier.web.datasets.forms import UndoForm, Whole, valid
from classifier.web.datasets.notices import lead_on
from classifier.web.pages import Request, page

PAGE = 50


class PlaceForm(forms.Form):
    before = Whole(required=False)


def changes(request: Request, pk: int) -> HttpResponse:
    dataset = access.dataset(request.user, pk, Role.VIEWER)
    before = valid(PlaceForm(request.GET))["before"]
    found = list(history.changes(dataset).filter(revision__lt=before or dataset.revision + 1)[: PAGE + 1])
    role = access.role_in(request.user, dataset.team_id) or 0
    return page(
        request,
        "datasets/history.html",
        dataset=dataset,
        changes=[(each, role >= undoing.role_needed(each, request.user)) for each in found[:PAGE]],
        older=found[PAGE - 1].revision if len(found) > PAGE else None,
        newer=before,
    )


def fetch(request: Request, pk: int, revision: int) -> Change:
    return get_object_or_404(
        history.changes(access.dataset(request.user, pk, Role.VIEWER)), revision=revision
    )


def change(request: Request, pk: int, revision: int) -> HttpResponse:
    found = fetch(request, pk, revision)
    role = access.role_in(request.user, found.dataset.team_id) or 0
    return page(
        request,
        "datasets/change.html",
        dataset=found.dataset,
        change=found,
        may_undo=role >= undoing.role_needed(found, request.user),
        differences=history.of_change(found),
    )


@require_POST
def undo(request: Request, pk: int, revision: int) -> HttpResponse:
    found = fetch(request, pk, revision)
    role = access.role_in(request.user, found.dataset.team_id)
    access.require(role, undoing.role_needed(found, request.user))
    choice, seen = valid(UndoForm(request.POST)), found.dataset.revision
    if choice["later_edits"] == "overwrite":
        access.require(role, Role.EDITOR)
    try:
        undo = large_changes.Undo(revision, choice["later_edits"], choice["seen"] or 0)
        return lead_on(request, large_changes.make(found.dataset, undo, user=request.user), "history", pk)
    except undoing.Collision as collision:
        if len(found.dataset.shown_questions) > 1 and own_answers.can_undo_alone(found):
            return lead_on(request, own_answers.undo_alone(found, request.user), "history", pk)
        return page(
            request,
            "datasets/collision.html",
            status=409,
            dataset=found.dataset,
            change=found,
            collision=collision,
            seen=seen,
            differences=history.collisions_with(found),
        )
    except Refusal as refusal:
        messages.error(request, str(refusal))
    return redirect("history", pk)

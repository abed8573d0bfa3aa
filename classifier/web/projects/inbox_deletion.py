"""Deleting a project's inbox, which deleting its model never does."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from classifier import access
from classifier.models import Role
from classifier.services.operations import deletion
from classifier.services.projects import projects
from classifier.web.pages import Request, page, posted
from classifier.web.projects.forms import DeletionForm


def delete_inbox(request: Request, pk: int) -> HttpResponse:
    model = access.classifier(request.user, pk, Role.EDITOR)
    if not projects.holds_an_inbox(model):
        messages.info(request, "There is no inbox to delete.")
        return redirect(model.dataset or model)
    form = DeletionForm((model.dataset or model).name, **posted(request))
    if form.is_valid():
        deletion.delete_inbox(model)
        messages.success(request, "The inbox is deleted, with its messages.")
        return redirect(model.dataset or model.team)
    return page(request, "projects/delete_inbox.html", model=model, form=form)

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html

from classifier.models import Change, Job
from classifier.web.pages import Request


def announce(request: Request, change: Change) -> None:
    """Say what was done, with the way to take it back."""
    link = reverse("change", args=[change.dataset_id, change.revision])
    notice = format_html('<bdi>{}</bdi>. <a href="{}">Review or undo</a>', change.summary, link)
    messages.success(request, notice)


def lead_on(request: Request, made: Change | Job, *address: str | int) -> HttpResponse:
    """Go to the page of a change that is a job, or else announce the change at this address."""
    if isinstance(made, Job):
        return redirect(made)
    announce(request, made)
    return redirect(*address)  # type: ignore[arg-type]

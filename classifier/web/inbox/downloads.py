"""Downloading a message's original and its attachments."""

from django.http import FileResponse, Http404
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_safe

from classifier import access
from classifier.models import Role, Submission
from classifier.services.submissions import downloads
from classifier.web.pages import Request


@require_safe
def original(request: Request, pk: int, submission_pk: int) -> FileResponse:
    return _or_404(downloads.original(_submission(request, pk, submission_pk)))


@require_safe
def attachment(request: Request, pk: int, submission_pk: int, number: int) -> FileResponse:
    return _or_404(downloads.attachment(_submission(request, pk, submission_pk), number))


def _submission(request: Request, pk: int, submission_pk: int) -> Submission:
    model = access.classifier(request.user, pk, Role.VIEWER)
    return get_object_or_404(model.submissions.only("classifier", "attachments"), pk=submission_pk)


def _or_404(download: FileResponse | None) -> FileResponse:
    if download is None:
        raise Http404
    return download

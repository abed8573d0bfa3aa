from django.http import FileResponse
from ninja import Router

from classifier.api import auth
from classifier.api.auth import Request
from classifier.api.errors import ApiError
from classifier.models import Submission
from classifier.services.submissions import downloads

router = Router(tags=["The inbox"])

A_FILE = {
    "responses": {200: {"description": "OK", "content": {"*/*": {"schema": {"format": "binary"}}}}},
}


@router.get("/models/{name}/submissions/{id}/original", openapi_extra=A_FILE)
def download_original(request: Request, name: str, id: int) -> FileResponse:
    """The mail as it arrived."""
    download = downloads.original(_submission(request, name, id))
    if download is None:
        raise ApiError(404, f"Submission {id} has no original.", "id")
    return download


@router.get("/models/{name}/submissions/{id}/attachments/{n}", openapi_extra=A_FILE)
def download_attachment(request: Request, name: str, id: int, n: int) -> FileResponse:
    """One of the submission's `attachments`, counting from 0."""
    download = downloads.attachment(_submission(request, name, id), n)
    if download is None:
        raise ApiError(404, f"Submission {id} has no attachment {n}.", "n")
    return download


def _submission(request: Request, name: str, pk: int) -> Submission:
    model = auth.classifier(request, name)
    found = model.submissions.filter(pk=pk).only("classifier", "attachments")
    return auth.one(found, "id", f"“{model}” has no submission {pk}.")

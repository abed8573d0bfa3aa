"""A message's original and attachments as downloads, which no browser will run."""

import io

from django.http import FileResponse

from classifier.mail import writing
from classifier.models import Submission
from classifier.services import originals

_INERT = {
    "Content-Security-Policy": "default-src 'none'; sandbox",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
}


def original(submission: Submission) -> FileResponse | None:
    """Give the message as it arrived, or None if that is not kept."""
    content = originals.content(submission.pk)
    if content is None:
        return None
    return _download(content, f"message-{submission.pk}.eml", writing.MAIL_TYPE)


def attachment(submission: Submission, number: int) -> FileResponse | None:
    """Give an attachment, counting from 0, or None if there is none. Its bytes decide its type."""
    mail = originals.read(submission)
    if mail is None or not 0 <= number < len(mail.attachments):
        return None
    file = mail.attachments[number]
    other_type = "application/pdf" if file.content.startswith(b"%PDF-") else writing.ANY_TYPE
    return _download(file.content, writing.file_name(file), originals.picture_type(file) or other_type)


def _download(content: bytes, name: str, content_type: str) -> FileResponse:
    return FileResponse(
        io.BytesIO(content), as_attachment=True, filename=name, content_type=content_type, headers=_INERT
    )

"""Putting a sender's words and files into a new mail, in which they stay words and files."""

import email.policy
import re
from email.header import Header
from email.message import EmailMessage, MIMEPart
from pathlib import PurePosixPath

from classifier.mail.contents import Attachment

POLICY = email.policy.SMTP.clone(cte_type="7bit")
ANY_TYPE = "application/octet-stream"
MAIL_TYPE = "message/rfc822"
_LONGEST_NAME = 150
_LONGEST_ENDING = 12
_LONGEST_LINE = 998  # RFC 5322, 2.1.1
_TYPE = re.compile(r"[a-z0-9][a-z0-9.+_-]{0,60}/[a-z0-9][a-z0-9.+_-]{0,126}")
_ID = re.compile(r"<[!-;=?-~]{1,250}>")


def one_line(text: str) -> str:
    """Give the text with nothing that reads as a control character or as an encoded word."""
    return "".join(filter(str.isprintable, " ".join(text.split()))).replace("=?", "= ?")


def header_text(name: str, text: str) -> str:
    """Encode the value of a header that holds free text."""
    line = one_line(text)
    return line if line.isascii() else Header(line, "utf-8", header_name=name).encode(linesep="\r\n")


def is_id(text: str) -> bool:
    """Tell whether a text, with its angle brackets, can stand in Message-ID or Content-ID."""
    return bool(_ID.fullmatch(text)) and "=?" not in text


def file_name(attachment: Attachment) -> str:
    """Give a name that is safe to save under: no folder, and no character that hides its ending."""
    name = one_line(re.split(r"[/\\]", attachment.name)[-1]).strip(". ") or "Unnamed"
    if len(name) > _LONGEST_NAME:
        ending = PurePosixPath(name).suffix[:_LONGEST_ENDING]
        name = name[: _LONGEST_NAME - len(ending)] + ending
    if attachment.content_type == MAIL_TYPE and not name.lower().endswith(".eml"):
        return f"{name}.eml"
    return name


def content_type(attachment: Attachment) -> str:
    """Give the type that the sender claims, if it is well formed."""
    claimed = attachment.content_type.lower()
    return claimed if _TYPE.fullmatch(claimed) else ANY_TYPE


def as_part(attachment: Attachment, *, is_inline: bool = False) -> MIMEPart:
    """Wrap a file so that it arrives byte for byte."""
    kind = content_type(attachment)
    if kind.startswith(("message/", "multipart/")):  # which may not be sent as base64
        kind = ANY_TYPE
    content_id = f"<{attachment.content_id}>"
    part = MIMEPart(POLICY)
    part.set_content(
        attachment.content,
        *kind.split("/"),
        disposition="inline" if is_inline else "attachment",
        filename=file_name(attachment),
    )
    if is_inline and is_id(content_id):
        part["Content-ID"] = content_id
    return part


def as_attached_mail(attachment: Attachment) -> MIMEPart:
    """Wrap a mail so that a mail program opens it in place. One that is not fit for that goes as a file."""
    lines = attachment.content.splitlines()
    is_plain = attachment.content.isascii() and b"\0" not in attachment.content
    if not is_plain or any(len(line) > _LONGEST_LINE for line in lines):
        return as_part(attachment)
    part = MIMEPart(POLICY)
    part["Content-Type"] = MAIL_TYPE
    part.add_header("Content-Disposition", "attachment", filename=file_name(attachment))
    part.set_payload("".join(f"{line.decode()}\r\n" for line in lines))
    return part


def with_text(text: str) -> EmailMessage:
    """Begin a mail that has a text, and none of the headers that say who it is from or to."""
    message = EmailMessage(POLICY)
    message.set_content(text)
    return message


def add_files(message: MIMEPart, parts: list[MIMEPart]) -> None:
    """Put these parts after the mail's body."""
    if parts:
        message.make_mixed()
    for part in parts:
        message.attach(part)


def as_bytes(message: EmailMessage) -> bytes:
    """Write a mail out. Folding at the usual width would encode a long Content-ID, and lose its picture."""
    return message.as_bytes(policy=POLICY.clone(max_line_length=_LONGEST_LINE))

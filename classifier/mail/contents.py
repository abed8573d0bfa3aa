"""What a mail holds, once it has been taken apart."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Attachment:
    """A file in a mail. The name and the type are the sender's own claims.

    `content_id` is what follows "cid:" where the mail's HTML shows the file, or "".
    `is_inline` is true of a file that is meant to be shown in the body, such as a pasted picture.
    `is_from_forward` is true of a file that belongs to an attached mail, whose own bytes hold it too.
    """

    name: str
    content_type: str
    content: bytes = field(repr=False)
    content_id: str = ""
    is_inline: bool = False
    is_from_forward: bool = False


@dataclass(frozen=True)
class Mail:
    """`body` is all of the mail's text, with its quoted thread and signature, but without markup.

    `html` is the sender's own HTML, unchecked, or "" if the mail has none.
    `attachments` are in the mail's own order, with an attached mail's files right after it.
    `reply_to` is the customer's address, also in a forward or a form's mail, or "" if the mail gives none.
    `cc` holds bare addresses. `message_id`, `in_reply_to` and `references` have their angle brackets.
    `is_automatic` is true of a program's answer to a mail, such as an out-of-office reply or a bounce.
    `headers` holds each header's first value, under its name in lower case.
    `digest` identifies the mail by what its sender wrote, so it outlasts a move between servers.
    """

    sender_name: str
    sender_address: str
    reply_to: str
    cc: tuple[str, ...]
    subject: str
    body: str
    html: str
    attachments: tuple[Attachment, ...]
    message_id: str
    in_reply_to: str
    references: tuple[str, ...]
    is_automatic: bool
    headers: dict[str, str]
    digest: str

    @property
    def text(self) -> str:
        """The subject and the body as one text, for a model with one text column."""
        return "\n\n".join(filter(None, [self.subject, self.body]))

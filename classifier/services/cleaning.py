"""What one installation accepts, for input that does not come from a file."""

import re

from django.conf import settings

from classifier import tabular
from classifier.errors import Refusal
from classifier.models.questions import LABEL_LENGTH
from classifier.tabular.typed_cells import UNSTORABLE

NAME_LENGTH = 100


def for_files() -> tabular.Limits:
    """Give the installation's limits in the form that the file readers take."""
    return tabular.Limits(
        file_bytes=settings.MAX_FILE_BYTES,
        examples=settings.MAX_EXAMPLES,
        columns=settings.MAX_COLUMNS,
        labels=settings.MAX_LABELS,
        cell_bytes=settings.MAX_CELL_BYTES,
    )


def storable(text: str) -> str:
    """Remove NUL and half surrogates, which a database cannot hold."""
    if text.isascii() and "\0" not in text:  # which is far quicker to tell
        return text
    return UNSTORABLE.sub("", text)


def clean_name(name: str) -> str:
    """Check a dataset's or model's name, which must also work as one part of an address."""
    name = name.strip()
    if not name.strip("."):
        raise Refusal("A name is needed.", field="name")
    if len(name) > NAME_LENGTH:
        raise Refusal(f"A name can have at most {NAME_LENGTH} characters.", field="name")
    if "/" in name or re.search("[\0-\x1f\ud800-\udfff]", name):
        raise Refusal("A name cannot hold a slash or a control character.", field="name")
    return name


def clean_label(label: str | None) -> str | None:
    """Give a label as it is stored, or None for a blank one."""
    label = storable(label or "")
    if len(label) > LABEL_LENGTH:
        raise Refusal(f"A label can have at most {LABEL_LENGTH} characters.", field="label")
    return label if label.strip() else None


def clean_cell(column: str, text: str | None) -> str | None:
    """Give a cell as it is stored, or None for a blank one."""
    text = storable(text or "")
    if len(text.encode()) > settings.MAX_CELL_BYTES:
        limit = settings.MAX_CELL_BYTES // settings.MEGABYTE
        raise Refusal(f"“{column}” is longer than the limit of {limit} MB for a cell or phrase.")
    return text if text.strip() else None

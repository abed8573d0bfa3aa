"""A table that was typed into a page becomes a dataset by the same road as a file."""

import json
from collections.abc import Sequence

from django.core.files.base import ContentFile

from classifier import tabular
from classifier.columns import Cells, Column
from classifier.errors import Refusal
from classifier.models import Job, Team, User
from classifier.services import uploads
from classifier.services.files import import_questions, imports


def start_import(
    team: Team,
    name: str,
    columns: Sequence[Column],
    examples: Sequence[tuple[Cells, str | None]],
    *,
    user: User,
) -> Job:
    """Starts a job that makes a new dataset of the examples, each its cells and its label."""
    imports.require_unused(team, name)
    if not examples:
        raise Refusal("The table has no rows to save.")
    names = [column.name for column in columns]
    label = import_questions.unused_name("label", names)
    rows = (dict(zip([*names, label], [*cells, given], strict=True)) for cells, given in examples)
    lines = "".join(json.dumps(row) + "\n" for row in rows)
    upload = uploads.store(team, ContentFile(lines.encode(), "playground.jsonl"), user=user)
    choices = tabular.Choices(
        label=label, kinds={column.name: column.kind for column in columns}, decimal="."
    )
    return imports.start(upload, name=name, choices=choices, user=user)

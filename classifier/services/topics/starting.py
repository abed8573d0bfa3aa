"""Starting a project from messages that have no labels."""

import re

from django.db import transaction

from classifier.columns import Column
from classifier.errors import Refusal
from classifier.models import Dataset, Team, User
from classifier.services import cells, cleaning
from classifier.services.data import datasets, examples
from classifier.services.topics import finding

FEWEST_PASTED = 6
MOST_PASTED = 5_000
_BLANK_LINE = re.compile(r"\n\s*\n")


def new_dataset(team: Team, name: str, *, user: User | None) -> Dataset:
    """Make a dataset of messages, with no examples and no labels."""
    return datasets.create(
        team,
        name=cleaning.clean_name(name),
        description="",
        columns=[Column("message", "text")],
        label_column="label",
        user=user,
    )


@transaction.atomic
def from_paste(team: Team, name: str, pasted: str, *, by_paragraph: bool, user: User | None) -> Dataset:
    """Make a dataset with a message for each line, or each paragraph, and begin to find its topics."""
    pasted = pasted.replace("\r\n", "\n")
    parts = _BLANK_LINE.split(pasted) if by_paragraph else pasted.split("\n")
    texts = [part.strip() for part in parts if part.strip()]
    if len(texts) < FEWEST_PASTED:
        problem = f"Topics need at least {FEWEST_PASTED} messages, and that is {len(texts)}."
        raise Refusal(problem, field="messages")
    if len(texts) > MOST_PASTED:
        problem = (
            f"That is {len(texts):,} messages, and this box takes {MOST_PASTED:,}. Upload a file instead."
        )
        raise Refusal(problem, field="messages")
    dataset = new_dataset(team, name, user=user)
    examples.add(dataset, [(cells.from_text(dataset.columns, text), None) for text in texts], user=user)
    finding.start(dataset, user=user)
    return dataset

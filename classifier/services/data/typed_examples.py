"""Starting with no file: naming the labels, and typing a few examples of each."""

from collections.abc import Mapping, Sequence

from django.db import transaction

from classifier.columns import Column, features_among
from classifier.errors import Refusal
from classifier.models import Dataset, Example, Team, User
from classifier.models.datasets import encode_cells
from classifier.services import cells, cleaning
from classifier.services.data import datasets, examples, label_book, labels, revisions

ENOUGH_A_LABEL = 10  # for a first model worth trying
MOST_AT_ONCE = 1_000


@transaction.atomic
def start_dataset(team: Team, *, name: str, label_names: Sequence[str], user: User | None) -> Dataset:
    """Makes a dataset of texts that offers these labels, and has no examples yet."""
    dataset = datasets.create(
        team,
        name=cleaning.clean_name(name),
        description="",
        columns=[Column("message", "text")],
        label_column="label",
        user=user,
    )
    declared = {labels.obtain(dataset, each, declare=True) for each in label_names}
    if len(declared) < 2:
        raise Refusal("Name at least two different labels, each on a line of its own.")
    return dataset


def takes_lines(dataset: Dataset) -> bool:
    """Whether a line of text is all that one of the dataset's examples needs."""
    features = features_among(dataset.columns)
    return len(features) == 1 and features[0].is_text


@transaction.atomic
def add(dataset: Dataset, texts: Mapping[int, Sequence[str]], *, user: User | None) -> int:
    """Adds texts under the labels with these ids, as one change, and gives how many.

    A text that one of the newest examples has, under the same label, is passed over: Back refills the boxes.
    """
    size = sum(map(len, texts.values()))
    if size > MOST_AT_ONCE:
        raise Refusal(
            f"That is {size:,} examples, and this page takes {MOST_AT_ONCE:,}. Import them instead."
        )
    revisions.lock(dataset)
    book = label_book.read(dataset)
    rows = [
        (cells.from_text(dataset.columns, text), book.name(label)) for label in texts for text in texts[label]
    ]
    newest = Example.objects.live(dataset).order_by("-number")[:MOST_AT_ONCE]
    there = set(newest.values_list("cells_json", "label"))
    new_rows = [(row, label) for row, label in rows if (encode_cells(row), label) not in there]
    if new_rows:
        examples.add(dataset, new_rows, user=user)
    return len(new_rows)

"""Starting with no file: naming the labels, and typing a few examples of each."""

from collections.abc import Mapping, Sequence

from django.db import transaction

from classifier.columns import Column, features_among
from classifier.errors import Refusal
from classifier.models import Dataset, Example, Question, Team, User
from classifier.models.datasets import encode_cells
from classifier.services import cells, cleaning
from classifier.services.data import datasets, examples, labels, revisions
from classifier.services.data.questions import descriptions
from classifier.services.data.questions.answers import Reader

ENOUGH_A_LABEL = 10  # for a first model worth trying
MOST_AT_ONCE = 1_000

Typed = tuple[str, tuple[str, ...]]  # a text and its labels' names


@transaction.atomic
def start_dataset(
    team: Team,
    *,
    name: str,
    label_names: Sequence[str],
    described: Mapping[str, str] | None = None,
    several: bool = False,
    user: User | None,
) -> Dataset:
    """Makes a dataset of texts that offers these labels, and has no examples yet."""
    dataset = datasets.create(
        team,
        name=cleaning.clean_name(name),
        description="",
        columns=[Column("message", "text")],
        label_column="labels" if several else "label",
        several=several,
        user=user,
    )
    declared = {each: labels.obtain(dataset, each, declare=True) for each in label_names}
    lines = {declared[each].pk: line for each, line in (described or {}).items() if line}
    descriptions.describe(dataset.first_question, lines, user=user)
    if len(set(declared.values())) < 2:
        raise Refusal("Name at least two different labels, each on a line of its own.")
    return dataset


def takes_lines(dataset: Dataset) -> bool:
    """Whether a line of text is all that one of the dataset's examples needs."""
    features = features_among(dataset.columns)
    return len(features) == 1 and features[0].is_text


@transaction.atomic
def add(question: Question, texts: Mapping[int, Sequence[str]], *, user: User | None) -> tuple[int, int]:
    """Adds texts under the labels with these ids, as one change, and counts those added and passed over.

    A text that one of the newest examples has, under the same label, is passed over: Back refills the boxes.
    Where the question takes several labels, a text in several boxes is one example with all of those labels.
    """
    size = sum(map(len, texts.values()))
    if size > MOST_AT_ONCE:
        raise Refusal(
            f"That is {size:,} examples, and this page takes {MOST_AT_ONCE:,}. Import them instead."
        )
    dataset = question.dataset
    revisions.lock(dataset)
    reader = Reader(question)
    rows: list[Typed] = [(text, (reader.book.name(label) or "",)) for label in texts for text in texts[label]]
    if question.several:
        rows = _joined(rows)
    newest = Example.objects.live(dataset).order_by("-number")[:MOST_AT_ONCE]
    stored = newest.values_list("cells_json", question.stored_answer)
    there = {(cells_json, reader.names(answer)) for cells_json, answer in stored}
    read = [(cells.from_text(dataset.columns, text), names) for text, names in rows]
    new_rows = [(row, {question: names}) for row, names in read if (encode_cells(row), names) not in there]
    if new_rows:
        examples.add(dataset, new_rows, user=user)
    return len(new_rows), len(rows) - len(new_rows)


def _joined(rows: Sequence[Typed]) -> list[Typed]:
    names_of: dict[str, set[str]] = {}
    for text, names in rows:
        names_of.setdefault(text, set()).update(names)
    return [(text, tuple(sorted(names))) for text, names in names_of.items()]

"""Reading many examples into tables for the maths, a bounded amount at a time."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from django.db import connection
from django.db.models import Avg, BigIntegerField, F
from django.db.models.functions import Cast, Length

from classifier import bayes
from classifier.columns import Column
from classifier.models.datasets import ExampleQuerySet
from classifier.services.data.questions.answers import Reader

SAMPLE_CHARACTERS = 64_000_000
PRIME = 1_000_003
_GOLDEN = round(PRIME * (math.sqrt(5) - 1) / 2)
# A shuffled order of the examples, any stretch of which is spread evenly over their numbers.
SCATTERED = Cast(F("number"), BigIntegerField()) * _GOLDEN % PRIME


def table(examples: ExampleQuerySet, columns: Sequence[Column], reader: Reader | None = None) -> bayes.Table:
    """Read examples into one table, in order of number. Its labels are the answers that `reader` reads."""
    answer = reader.question.stored_answer if reader else "label"
    ordered = examples.order_by("number").values_list("number", answer, "cells_json")
    sql, params = ordered.query.sql_with_params()
    with connection.cursor() as cursor:
        cursor.execute(sql, params)
        rows = cursor.fetchall()
    numbers = [row[0] for row in rows]
    labels = [row[1] for row in rows]
    cells = [row[2] for row in rows]
    return bayes.Table.from_json(columns, cells, reader.series(labels) if reader else labels, numbers)


def capacity(examples: ExampleQuerySet) -> int:
    """How many of these examples may be in memory at once. Long documents lower it."""
    typical = examples.aggregate(length=Avg(Length("cells_json")))["length"] or 1
    return max(2, min(bayes.SAMPLE_SIZE, int(SAMPLE_CHARACTERS / typical)))


def ranges(last_number: int, size: int) -> list[range]:
    """Ranges of example numbers that cover a dataset."""
    return [range(first, min(first + size, last_number + 1)) for first in range(1, last_number + 1, size)]


def within(examples: ExampleQuerySet, numbers: range) -> ExampleQuerySet:
    """The examples whose numbers lie in a range."""
    return examples.filter(number__gte=numbers.start, number__lt=numbers.stop)


def tables(
    examples: ExampleQuerySet,
    columns: Sequence[Column],
    last_number: int,
    size: int,
    reader: Reader | None = None,
) -> Iterator[tuple[bayes.Table, float]]:
    """Read the examples a table at a time, each with the share of the dataset read so far."""
    for numbers in ranges(last_number, size):
        if len(found := table(within(examples, numbers), columns, reader)):
            yield found, (numbers.stop - 1) / last_number


def sampled(examples: ExampleQuerySet, share: float) -> ExampleQuerySet:
    """About this share of the examples, spread evenly. Every nth would miss labels that take turns."""
    return examples.alias(scattered=SCATTERED).filter(scattered__lt=math.floor(PRIME * share))


def first_scattered(last_number: int, count: int) -> list[int]:
    """The numbers that come first by `SCATTERED`, in no order, without reading any example."""
    numbers = np.arange(1, last_number + 1)
    if count >= last_number:
        return numbers.tolist()
    places = numbers * _GOLDEN % PRIME
    return numbers[places <= np.partition(places, count)[count]].tolist()

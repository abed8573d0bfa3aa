"""What a version has learnt: its word counts."""

import json
from collections import defaultdict
from collections.abc import Collection
from typing import Any

from django.db import connection, models

from classifier import bayes
from classifier.models.classifiers import Version

# word-count rows as the maths reads and writes them
FIELDS = ("column", "word", "total", "counts", "weight")
WordRow = tuple[Any, ...]


def fields_of(model: bayes.Model) -> tuple[str, ...]:
    """The fields of a model's rows. Where an example can have several labels, each label has a weight."""
    return (*FIELDS, "weights") if model.several else FIELDS


class WordCountQuerySet(models.QuerySet["WordCount"]):
    def look_up(self, version: Version, keys: Collection[tuple[int, str]]) -> list[WordRow]:
        """The rows of these (column, word) keys, in one indexed query however many there are."""
        words: defaultdict[int, list[str]] = defaultdict(list)
        for column, word in keys:
            words[column].append(word)
        if not words:
            return []
        on_sqlite = connection.vendor == "sqlite"
        among = "IN (SELECT value FROM json_each(%s))" if on_sqlite else "= ANY(%s)"
        fields = '", "'.join(fields_of(version.model))
        select = (
            f'SELECT "{fields}" FROM classifier_wordcount '
            f'WHERE version_id = %s AND "column" = %s AND word {among}'
        )
        params: list = []
        for column, wanted in words.items():
            params += [version.pk, column, json.dumps(wanted) if on_sqlite else wanted]
        with connection.cursor() as cursor:
            cursor.execute(" UNION ALL ".join([select] * len(words)), params)
            return cursor.fetchall()


class WordCount(models.Model):
    """How often one feature (a word, a pair, a category's value…) occurs in each label."""

    version = models.ForeignKey(Version, models.CASCADE, related_name="word_counts", db_index=False)
    column = models.PositiveIntegerField()
    word = models.CharField(max_length=200)
    total = models.PositiveBigIntegerField()
    counts = models.TextField(help_text="JSON pairs of label index and count, without the zeros.")
    weight = models.FloatField(null=True, blank=True)
    weights = models.BinaryField(null=True, blank=True, help_text="Each label's, where there can be several.")

    objects = WordCountQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint("version", "column", "word", name="one_count_per_word")]

    def __str__(self) -> str:
        return self.word

"""An import's answers, in the form in which examples store them."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from typing import cast

from classifier import tabular
from classifier.models import Label, Origin, Question
from classifier.models.questions import encode_keys
from classifier.services.data.tallies import Tally
from classifier.services.files.export_answers import ACCEPTED_FROM
from classifier.tabular.answers import accepted
from classifier.tabular.answers.questions import labels_in

Answers = tuple[tabular.Answer, ...]  # a row's, in the order of its file's questions
Origins = tuple[str, ...]  # likewise

_ORIGIN_OF: dict[str | None, str] = {mark: origin for origin, mark in ACCEPTED_FROM.items() if origin}


class AnswerWriter:
    """Gives rows their `label` and `answers`, makes the labels that they need, and keeps the tally."""

    def __init__(self, questions: Sequence[Question], marks: Sequence[int | None]) -> None:
        self.questions = questions
        self.marks = marks
        self.has_predictions = False
        self.tally = Tally()
        self.label_ids: dict[Question, dict[str, int]] = {
            each: {} for each in questions if not each.holds_names
        }

    def names_used(self, question: Question) -> set[str]:
        """The names of the labels that the rows so far have given this question."""
        return set(filter(None, self.tally.labels) if question.holds_names else self.label_ids[question])

    def origins(self, rows: Sequence[tabular.Row]) -> list[Origins]:
        """An answer that the file marks as accepted stays so."""
        imported = (Origin.IMPORTED.value,) * len(self.marks)
        if all(place is None for place in self.marks):
            return [imported] * len(rows)
        found = [tuple(map(partial(_origin, row), row.answers, self.marks)) for row in rows]
        self.has_predictions |= any(Origin.PREDICTED in each for each in found)
        return found

    def fields(self, rows: Sequence[Answers], origins: Sequence[Origins]) -> dict[str, Iterable[object]]:
        """The values of those fields of Example, row by row. Hold the dataset's lock."""
        labels: Sequence[str | None] = [None] * len(rows)
        fields: dict[str, Iterable[object]] = {}
        entries = []
        for index, question in enumerate(self.questions):
            given = [row[index] for row in rows]
            its_origins = [each[index] for each in origins]
            if question.holds_names:
                labels = cast(list[str | None], given)
                if self.marks[index] is not None:
                    fields["origin"] = its_origins
            else:
                entries.append(self._entries(question, given, its_origins))
        self.tally.labels.update(labels)
        if entries:
            joined = (", ".join(filter(None, row)) for row in zip(*entries, strict=True))
            fields["answers"] = [f"{{{each}}}" if each else None for each in joined]
        return fields | {"label": labels}

    def _entries(
        self, question: Question, given: Sequence[tabular.Answer], origins: Sequence[str]
    ) -> list[str | None]:
        """Each row's entry in the JSON of `answers`. Many rows have the same, so each is written once."""
        pairs = list(zip(given, origins, strict=True))
        counts = Counter(pair for pair in pairs if pair[0] is not None)
        ids = self._ids(question, dict.fromkeys(name for answer, _ in counts for name in labels_in(answer)))
        entries: dict[tuple[tabular.Answer, str], str] = {}
        for (answer, origin), count in counts.items():
            stored = encode_keys(ids[name] for name in labels_in(answer))
            self.tally.answers[question.key, stored] += count
            entries[answer, origin] = f'"{question.key}": ' + json.dumps({"labels": stored, "origin": origin})
        return list(map(entries.get, pairs))

    def _ids(self, question: Question, names: Iterable[str]) -> dict[str, int]:
        """The labels' keys. A new label has no examples, and so is offered nowhere, until it is published."""
        ids = self.label_ids[question]
        if unknown := [name for name in names if name not in ids]:
            there = dict(question.labels.current().values_list("name", "pk"))
            new = enumerate((name for name in unknown if name not in there), question.labels.count())
            made = Label.objects.bulk_create(
                Label(question=question, name=name, colour=at) for at, name in new
            )
            there |= {label.name: label.pk for label in made}
            ids |= {name: there[name] for name in unknown}
        return ids


def _origin(row: tabular.Row, answer: tabular.Answer, marks: int | None) -> str:
    source = None if answer is None else accepted.source(row.raw, marks)
    return str(_ORIGIN_OF.get(source, Origin.IMPORTED))

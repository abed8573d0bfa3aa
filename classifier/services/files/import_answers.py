"""An import's answers, in the form in which examples store them."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import cast

from classifier import tabular
from classifier.models import Label, Origin, Question
from classifier.services.data.questions import answers
from classifier.services.data.tallies import Tally
from classifier.tabular.answers.questions import labels_in

Answers = tuple[tabular.Answer, ...]  # a row's, in the order of its file's questions


class AnswerWriter:
    """Gives rows their `label` and `answers`, makes the labels that they need, and keeps the tally."""

    def __init__(self, questions: Sequence[Question]) -> None:
        self.questions = questions
        self.tally = Tally()
        self.label_ids: dict[Question, dict[str, int]] = {
            each: {} for each in questions if not each.holds_names
        }

    def names_used(self, question: Question) -> set[str]:
        """The names of the labels that the rows so far have given this question."""
        return set(filter(None, self.tally.labels) if question.holds_names else self.label_ids[question])

    def fields(self, rows: Sequence[Answers]) -> dict[str, Iterable[object]]:
        """The values of those fields of Example, row by row. Hold the dataset's lock."""
        labels: Sequence[str | None] = [None] * len(rows)
        entries = []
        for index, question in enumerate(self.questions):
            given = [row[index] for row in rows]
            if question.holds_names:
                labels = cast(list[str | None], given)
            else:
                entries.append(self._entries(question, given))
        self.tally.labels.update(labels)
        if not entries:
            return {"label": labels}
        joined = (", ".join(filter(None, row)) for row in zip(*entries, strict=True))
        return {"label": labels, "answers": [f"{{{each}}}" if each else None for each in joined]}

    def _entries(self, question: Question, given: Sequence[tabular.Answer]) -> list[str | None]:
        """Each row's entry in the JSON of `answers`. Many rows have the same, so each is written once."""
        counts = Counter(answer for answer in given if answer is not None)
        ids = self._ids(question, dict.fromkeys(name for answer in counts for name in labels_in(answer)))
        entries: dict[tabular.Answer, str] = {}
        for answer, count in counts.items():
            stored = answers.encode_keys(ids[name] for name in labels_in(answer))
            self.tally.answers[question.key, stored] += count
            entries[answer] = f'"{question.key}": ' + json.dumps(
                {"labels": stored, "origin": Origin.IMPORTED}
            )
        return list(map(entries.get, given))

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

"""Training examples as a version saw them: who labelled each, and what has become of it since."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from classifier.models import Change, Dataset, Example, Question, Version
from classifier.services.data import label_book
from classifier.services.data.questions import answers
from classifier.services.data.questions.answers import Answer


class TodaysNames:
    """Reads stored answers to a version's question, under the names that its labels have today."""

    def __init__(self, version: Version) -> None:
        self.question = answers.learnt_by(version).question
        self.reader = answers.Reader(self.question)
        self._renamed: dict[str, str] = {}
        if self.question.holds_names:
            self._renamed = label_book.renames_since(self.question, version.revision or 0)

    def learnt(self, stored: str | None) -> Answer:
        """The answer in a row that the version learnt from."""
        return self.reader.names(stored and self._renamed.get(stored, stored))


@dataclass(frozen=True)
class Provenance:
    """`then` is the row that the version learnt from. `now` is the live row, or None once deleted.

    Their answers are to the version's question, under today's names.
    """

    then: Example
    answer_learnt: Answer
    labelled: Change | None
    now: Example | None
    answer_now: Answer
    last_change: Change | None
    was_accepted: bool

    @property
    def label_learnt(self) -> str | None:
        """The label that the version learnt, for a question that takes one."""
        return next(iter(self.answer_learnt or ()), None)

    @property
    def is_relabelled(self) -> bool:
        """Whether its answer has changed. A rename does not change it, nor does another question's answer."""
        return self.answer_now != self.answer_learnt

    @property
    def changed(self) -> bool:
        """Whether the example has been deleted, edited or relabelled."""
        return self.now is None or self.is_relabelled or self.now.cells_json != self.then.cells_json


def trace_examples(version: Version, numbers: Collection[int]) -> dict[int, Provenance]:
    """Find the provenance of each of these examples, leaving out any that the version did not learn from."""
    dataset = version.classifier.dataset
    seen = list(version.training_examples().filter(number__in=numbers))
    if dataset is None or not seen:
        return {}
    rows_of = histories(dataset, numbers)
    revisions = {each for rows in rows_of.values() for row in rows for each in (row.added, row.retired or 0)}
    found = dataset.changes.filter(revision__in=revisions).select_related("user")
    changes = {change.revision: change for change in found}
    today = TodaysNames(version)
    return {then.number: _follow(then, rows_of[then.number], changes, today) for then in seen}


def histories(dataset: Dataset, numbers: Collection[int]) -> dict[int, list[Example]]:
    """Every published row of each of these examples, the oldest first."""
    found: defaultdict[int, list[Example]] = defaultdict(list)
    # A large change that is under way has a later revision than the dataset's, and must not show.
    published = Dataset.objects.values_list("revision", flat=True).get(pk=dataset.pk)
    for row in Example.objects.filter(dataset=dataset, number__in=numbers).exclude(added__gt=published):
        if row.retired and row.retired > published:
            row.retired = None
        found[row.number].append(row)
    return {number: sorted(rows, key=lambda row: row.added) for number, rows in found.items()}


def _follow(
    then: Example, rows: Sequence[Example], changes: Mapping[int, Change], today: TodaysNames
) -> Provenance:
    last = rows[-1]
    now = None if last.retired else last
    return Provenance(
        then=then,
        answer_learnt=today.learnt(answers.stored_in(then, today.question)),
        labelled=_labelling([row for row in rows if row.added <= then.added], changes, today.question),
        now=now,
        answer_now=today.reader.answer(now) if now else None,
        last_change=changes.get(last.retired or _last_altered(rows, today.question)),
        was_accepted=answers.is_accepted(then, today.question),
    )


def _last_altered(rows: Sequence[Example], question: Question) -> int:
    """The last revision that changed the example's cells, or its answer to this question."""

    def content(row: Example) -> tuple[str, str | None]:
        return row.cells_json, answers.stored_in(row, question)

    altered = [later.added for earlier, later in pairwise(rows) if content(earlier) != content(later)]
    return max(altered, default=rows[0].added)


def _labelling(rows: Sequence[Example], changes: Mapping[int, Change], question: Question) -> Change | None:
    """The change that chose the last row's answer. Mending a text or renaming a label chooses none."""
    chosen = None
    previous = None
    for row in rows:
        change = changes.get(row.added)
        stored = answers.stored_in(row, question)
        if stored != previous and not (change and change.original_kind == Change.Kind.RENAME):
            chosen = change
        previous = stored
    return chosen

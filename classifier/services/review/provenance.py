"""Training examples as a version saw them: who labelled each, and what has become of it since."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from classifier.models import Change, Dataset, Example, Version
from classifier.services.data import label_book


@dataclass(frozen=True)
class Provenance:
    """`then` is the row that the version learnt from. `now` is the live row, or None once deleted.

    `renamed` is today's name for the label of `then`, if that has been renamed or merged.
    """

    then: Example
    labelled: Change | None
    now: Example | None
    last_change: Change | None
    renamed: str | None = None

    @property
    def label_learnt(self) -> str | None:
        """The label that the version learnt, as it is called today."""
        return self.renamed or self.then.label

    @property
    def changed(self) -> bool:
        """Whether the example has been deleted, edited or relabelled. A rename is none of those."""
        if self.now is None:
            return True
        return self.now.label != self.label_learnt or self.now.cells_json != self.then.cells_json


def trace_examples(version: Version, numbers: Collection[int]) -> dict[int, Provenance]:
    """Find the provenance of each of these examples, leaving out any that the version did not learn from."""
    dataset = version.classifier.dataset
    seen = list(version.training_examples().filter(number__in=numbers))
    if dataset is None or not seen:
        return {}
    histories: defaultdict[int, list[Example]] = defaultdict(list)
    # A large change that is under way has a later revision than the dataset's, and must not show.
    published = Dataset.objects.values_list("revision", flat=True).get(pk=dataset.pk)
    for row in Example.objects.filter(dataset=dataset, number__in=numbers).exclude(added__gt=published):
        if row.retired and row.retired > published:
            row.retired = None
        histories[row.number].append(row)
    revisions = {
        each for rows in histories.values() for row in rows for each in (row.added, row.retired or 0)
    }
    found = dataset.changes.filter(revision__in=revisions).select_related("user")
    changes = {change.revision: change for change in found}
    renamed = label_book.renames_since(dataset, version.revision or 0)
    return {
        then.number: replace(
            _follow(then, histories[then.number], changes), renamed=renamed.get(then.label or "")
        )
        for then in seen
    }


def _follow(then: Example, history: Sequence[Example], changes: Mapping[int, Change]) -> Provenance:
    rows = sorted(history, key=lambda row: row.added)
    last = rows[-1]
    return Provenance(
        then=then,
        labelled=_labelling([row for row in rows if row.added <= then.added], changes),
        now=None if last.retired else last,
        last_change=changes.get(last.retired or last.added),
    )


def _labelling(rows: Sequence[Example], changes: Mapping[int, Change]) -> Change | None:
    """The change that chose the last row's label. Mending a text or renaming a label chooses none."""
    chosen = None
    label = None
    for row in rows:
        change = changes.get(row.added)
        if row.label != label and not (change and change.original_kind == Change.Kind.RENAME):
            chosen = change
        label = row.label
    return chosen

"""Training examples as a version saw them: who labelled each, and what has become of it since."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from classifier.models import Change, Dataset, Example, Version


@dataclass(frozen=True)
class Provenance:
    """`then` is the row that the version learnt from. `now` is the live row, or None once deleted."""

    then: Example
    labelled: Change | None
    now: Example | None
    last_change: Change | None

    @property
    def changed(self) -> bool:
        return self.now is None or (self.now.label, self.now.cells_json) != (
            self.then.label,
            self.then.cells_json,
        )


def of(version: Version, numbers: Collection[int]) -> dict[int, Provenance]:
    """By number, leaving out any that the version did not learn from."""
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
    found = dataset.changes.filter(revision__in=revisions).select_related("user").defer("details")
    changes = {change.revision: change for change in found}
    return {then.number: follow(then, histories[then.number], changes) for then in seen}


def follow(then: Example, history: Sequence[Example], changes: Mapping[int, Change]) -> Provenance:
    rows = sorted(history, key=lambda row: row.added)
    last = rows[-1]
    return Provenance(
        then=then,
        labelled=labelling([row for row in rows if row.added <= then.added], changes),
        now=None if last.retired else last,
        last_change=changes.get(last.retired or last.added),
    )


def labelling(rows: Sequence[Example], changes: Mapping[int, Change]) -> Change | None:
    """The change that chose the last row's label. Mending a text or renaming a label chooses none."""
    chosen, label = None, None
    for row in rows:
        change = changes.get(row.added)
        if row.label != label and not (change and change.kind == Change.Kind.RENAME):
            chosen = change
        label = row.label
    return chosen

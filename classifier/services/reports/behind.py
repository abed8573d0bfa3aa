"""The texts behind a figure."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Literal, NamedTuple

import numpy as np

from classifier.services.reports import scope
from classifier.services.reports.results import Heading
from classifier.services.reports.scope import Scope
from classifier.services.reports.sources import base
from classifier.services.reports.sources.base import Answered, Excerpt, Split
from classifier.services.reports.subjects import Subject

PAGE = 50
MOST_PAGES = 1_000_000
_LIKELY = 0.5

Which = Literal["label", "unfamiliar", "unanswered"]


@dataclass(frozen=True)
class Figure:
    """Some of a report's texts: those of a `label` or of another sort, within one group of a split or all."""

    which: Which
    label: str | None = None
    split: Split | None = None
    heading: Heading | None = None


class Listed(NamedTuple):
    """`probability` is the model's own for the label, where no person has decided."""

    excerpt: Excerpt
    by_person: bool
    probability: float | None


class _Match(NamedTuple):
    id: int
    by_person: bool = False
    probability: float | None = None


def page(subject: Subject, figure: Figure, number: int) -> tuple[list[Listed], bool]:
    """List one page of the texts, the newest first, and say whether more follow."""
    first = (number - 1) * PAGE
    matches = list(islice(_matches(scope.read(subject), figure), first, first + PAGE + 1))
    excerpts = subject.texts.excerpts([match.id for match in matches[:PAGE]])
    listed = [Listed(excerpts[pk], *rest) for pk, *rest in matches[:PAGE] if pk in excerpts]  # type: ignore[arg-type]
    return listed, len(matches) > PAGE


def _matches(covered: Scope, figure: Figure) -> Iterator[_Match]:
    subject = covered.subject
    for chunk in reversed(list(base.chunks(len(covered.ids), subject.questions))):
        ids = covered.ids[chunk][_is_in_group(covered, figure, chunk)]
        if not len(ids):
            continue
        parts = subject.texts.answers(subject.asked, ids)
        if figure.which == "unanswered":
            answered = [row for part in parts for row in part.rows]
            found = [_Match(pk) for pk in np.delete(ids, answered).tolist()]
        else:
            found = [match for part in parts for match in _among(part, ids, figure)]
        yield from sorted(found, reverse=True)


def _is_in_group(covered: Scope, figure: Figure, chunk: slice) -> np.ndarray | slice:
    if figure.split is None or figure.heading is None:
        return slice(None)
    headings = covered.headings(figure.split)
    if figure.heading not in headings:
        return slice(0)
    place = headings.index(figure.heading)
    groups = covered.groups(figure.split, chunk)
    return groups == place if groups.ndim == 1 else groups[:, place] > _LIKELY


def _among(part: Answered, ids: np.ndarray, figure: Figure) -> list[_Match]:
    ids = ids[part.rows]
    if figure.which == "unfamiliar":
        return [_Match(pk) for pk in ids[part.is_unfamiliar].tolist()]
    has_label = part.given.list.contains(figure.label) if part.record.several else part.given == figure.label
    by_people = [_Match(pk, by_person=True) for pk in ids[has_label.fill_null(False).to_numpy()].tolist()]
    columns = [place for place, name in enumerate(part.record.columns) if name == figure.label]
    if not columns:
        return by_people
    is_given = part.record.verdicts(part.probabilities)[:, columns].any(axis=1)
    rows = is_given & part.given.is_null().to_numpy()
    chances = part.probabilities[rows][:, columns].max(axis=1).tolist()
    return by_people + [_Match(pk, False, each) for pk, each in zip(ids[rows].tolist(), chances, strict=True)]

"""Counting a report: each group's sums, a stretch of texts at a time, and then their shares."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from django.utils import timezone

from classifier.bayes import shares
from classifier.services.reports import scope
from classifier.services.reports.results import Breakdown, Part, Report, ReportLabel
from classifier.services.reports.scope import Scope
from classifier.services.reports.sources import base
from classifier.services.reports.sources.base import Answered, Split
from classifier.services.reports.subjects import Subject

SumsByGroup = defaultdict[int, list[shares.Sums]]


def count(subject: Subject, progress: Callable[[float], None] = lambda share: None) -> Report:
    """Make the report that a subject's choices ask for."""
    asked = subject.asked
    began = timezone.now()
    covered = scope.read(subject)
    overall = [each.sums for each in covered.past if each.sums]
    by_split = {split: _past_sums(covered, split) for split in subject.splits}
    unfamiliar = sum(each.unfamiliar for each in covered.past)
    for chunk in base.chunks(len(covered.ids), subject.questions):
        progress(chunk.start / len(covered.ids))
        groups = {split: covered.groups(split, chunk) for split in by_split}
        for part in subject.texts.answers(asked, covered.ids[chunk]):
            unfamiliar += int(part.is_unfamiliar.sum())
            overall += shares.summarise(part.record, part.probabilities, part.given, part.is_check)
            for split, found in by_split.items():
                for place, sums in summarise(part, groups[split]).items():
                    found[place].append(sums)

    answered = round(sum(sums.texts for sums in overall))
    report = Report(
        asked.name,
        asked.several,
        subject.texts.noun,
        began,
        unanswered=len(covered.ids) + sum(each.texts for each in covered.past) - answered,
        unfamiliar=unfamiliar,
        past=round(sum(each.sums.texts for each in covered.past if each.sums)),
        undated=covered.undated,
    )
    if not answered or not asked.labels:
        return report
    record = asked.record(subject.texts.version(asked))
    whole = _combined(overall)
    estimate = shares.estimate(record, [whole])
    return replace(
        report,
        labels=_labels(subject, estimate.whole),
        whole=estimate.whole,
        breakdowns=tuple(_breakdown(covered, split, record, by_split[split], whole) for split in by_split),
        held_out=estimate.held_out,
        probabilities=estimate.probabilities,
    )


def summarise(part: Answered, groups: np.ndarray) -> dict[int, shares.Sums]:
    """Give the sums of each group that has some of these texts. `groups` covers all that were asked for."""
    groups = groups[part.rows]
    if groups.ndim == 1:
        places, groups = np.unique(groups, return_inverse=True)
    else:
        places = np.flatnonzero(groups.any(axis=0))
        groups = groups[:, places]
    found = shares.summarise(part.record, part.probabilities, part.given, part.is_check, groups)
    return {place: sums for place, sums in zip(places.tolist(), found, strict=True) if sums.texts}


def _past_sums(covered: Scope, split: Split) -> SumsByGroup:
    found: SumsByGroup = defaultdict(list)
    for place, each in zip(covered.past_groups(split), covered.past, strict=True):
        if each.sums:
            found[place].append(each.sums)
    return found


def _combined(parts: list[shares.Sums]) -> shares.Sums:
    return parts[0] if len(parts) == 1 else shares.combine(parts)


def _labels(subject: Subject, whole: shares.Group) -> tuple[ReportLabel, ...]:
    """Leave out a label that is no longer offered, unless some text has it."""
    largest_first = sorted(whole.shares, key=lambda each: (-each.share, each.label))
    return tuple(
        ReportLabel(label.name, label.pk, label.colour)
        for share in largest_first
        if (label := subject.asked.book.named(share.label)) and (label.is_offered or share.share > 0)
    )


def _breakdown(
    covered: Scope, split: Split, record: shares.ModelRecord, found: SumsByGroup, whole: shares.Sums
) -> Breakdown:
    period = covered.groupings[split].period if split.is_date else None
    sums = {place: _combined(found[place]) for place in sorted(found)}
    if split.is_question:
        labels = len(covered.subject.crossed(split).labels)
        in_order = sorted(sums, key=lambda place: (place >= labels, -sums[place].texts))
        sums = {place: sums[place] for place in in_order if round(sums[place].texts)}
    if not sums:
        return Breakdown(split, period, (), ())
    headings = covered.headings(split)
    estimate = shares.estimate(record, list(sums.values()), whole)
    parts = tuple(Part(headings[place], group) for place, group in zip(sums, estimate.groups, strict=True))
    compared = [place for place, part in enumerate(parts) if part.heading.kind == "value"]
    compare = shares.changes if split.is_date else shares.differences
    return Breakdown(split, period, parts, tuple(compare(estimate, compared)) if len(compared) > 1 else ())

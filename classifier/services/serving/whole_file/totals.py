"""What a job has answered, counted as it goes, and the result that it ends with."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from django.template.defaultfilters import pluralize

from classifier import bayes
from classifier.bayes import familiarity
from classifier.services.serving.whole_file.params import Params
from classifier.services.serving.whole_file.plans import Part

NO_LABEL = ""  # stands for "no label applies", as no label has this name
ACCEPTED = "accepted"  # the status of a stored answer that is no person's


class PartTotals(NamedTuple):
    """One question's counts."""

    rows: Counter[str]  # by the status of the model's answer, or as `people` or `accepted`
    by_model: Counter[str]  # by label
    by_people: Counter[str]


class Totals(NamedTuple):
    """`rows` counts `flagged` and `unfamiliar`, and each status or, where there are parts, `asked`."""

    rows: Counter[str]
    parts: Sequence[PartTotals] = ()

    def add(self, other: "Totals") -> None:
        """Take in a shard's counts."""
        self.rows.update(other.rows)
        for own_part, other_part in zip(self.parts, other.parts, strict=True):
            for own, more in zip(own_part, other_part, strict=True):
                own.update(more)


def empty(parts: Sequence[Part]) -> Totals:
    """The totals of no rows."""
    return Totals(Counter(), [PartTotals(Counter(), Counter(), Counter()) for _ in parts])


def outcome(totals: Totals, parts: Sequence[Part], params: Params) -> tuple[str, dict[str, Any]]:
    """The finished job's message and its result."""
    result: dict[str, Any]
    if parts:
        rows = totals.rows["asked"]
        message = f"Answered {len(parts)} question{pluralize(len(parts))} for {rows:,} row{pluralize(rows)}."
        result = {"questions": list(map(_of_question, parts, totals.parts))}
        where = "the column of problems"
    else:
        result = {"statuses": _statuses(totals.rows)}
        rows = sum(result["statuses"].values())
        message = f"Classified {rows:,} row{pluralize(rows)} with version {params.version}."
        where = "the last column"
    flagged = totals.rows["flagged"]
    if flagged:
        message += f" {flagged:,} had a blank, unreadable or unknown cell, which {where} names."
    unfamiliar = totals.rows["unfamiliar"]
    if unfamiliar:
        message += f" {where.capitalize()} marks {unfamiliar:,} as unlike the training examples."
    if familiarity.are_many(unfamiliar, rows):
        message += " If they fit none of the labels, add some as examples of a label such as Other or Spam."
    return message, {"rows": rows, **result, "flagged": flagged}


def _statuses(counts: Counter[str]) -> dict[str, int]:
    return {status: counts[status] for status in bayes.STATUSES if counts[status]}


def _of_question(part: Part, totals: PartTotals) -> dict[str, Any]:
    statuses = _statuses(totals.rows)
    in_all = totals.by_model + totals.by_people
    labels = {*part.today.values(), *in_all}
    return {
        "name": part.name,
        "version": part.model.version,
        "by_people": totals.rows["people"],
        "accepted": totals.rows[ACCEPTED],
        "by_model": sum(statuses.values()),
        "to_check": sum(count for status, count in statuses.items() if status != "ok"),
        "statuses": statuses,
        "labels": [
            {
                "label": label or None,
                "by_people": totals.by_people[label],
                "by_model": totals.by_model[label],
                "rows": in_all[label],
            }
            for label in sorted(labels, key=lambda label: (label == NO_LABEL, -in_all[label], label))
        ],
    }

"""Released pieces of the maths and the readers that the product does without."""

import re
from typing import Any

import numpy as np

from classifier.bayes import formulas
from classifier.bayes.explain.terms import Ratio
from classifier.bayes.model import Counted

MOST_VALUES = 50_000

MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
DATE = re.compile(
    rf"(\d{{4}}[/-]\d\d?[/-]\d\d?|\d\d?[./-]\d\d?[./-]\d\d(\d\d)?"
    rf"|\d\d?\.?[ -]{MONTH}[ -]\d\d(\d\d)?|{MONTH} \d\d?,? \d{{4}})(,?[ T]\d.{{0,25}})?"
)


def log_smoothed(count: Any, alpha: float) -> np.ndarray:
    """ln(count + α)."""
    return formulas.log(count + alpha)


def ratio_of(part: Counted, label: int, count: int, seen: int, alpha: float) -> Ratio:
    """The factor of a feature that this label has `count` times, and all labels together `seen` times."""
    event_model = part.reading.event_model
    own = formulas.evidence(event_model, count, seen)
    total = formulas.evidence(event_model, part.totals[label], sum(part.totals))
    size = formulas.outcomes(event_model, part.size)
    return Ratio(own, total, alpha, size, event_model == "complement")

"""Each label's share of some texts, corrected for the model's mistakes, with a margin.

`record_of` reads a model, `summarise` reduces each group of texts to `Sums`, and `estimate` makes the shares.
"""

from classifier.bayes.shares.comparisons import Difference, changes, differences
from classifier.bayes.shares.estimates import estimate, memberships
from classifier.bayes.shares.record import ModelRecord, record_of
from classifier.bayes.shares.results import FEWEST_TEXTS, Estimate, Group, Share
from classifier.bayes.shares.summarising import summarise
from classifier.bayes.shares.sums import Sums, combine

__all__ = [
    "FEWEST_TEXTS",
    "Difference",
    "Estimate",
    "Group",
    "ModelRecord",
    "Share",
    "Sums",
    "changes",
    "combine",
    "differences",
    "estimate",
    "memberships",
    "record_of",
    "summarise",
]

"""How few features make a text short. Below that, `formulas.evidence_share` holds it near the priors."""

from dataclasses import replace

import numpy as np

from classifier.bayes.features import Features
from classifier.bayes.model import Reading

SHORT = 0.5  # of the median text


def with_short_text(reading: Reading, found: Features) -> Reading:
    """Give a text's reading its `short_text`, from the features that it finds in a sample."""
    lengths = found.matrix.sum(axis=1)[found.filled]
    if reading.recipe is None or not len(lengths):
        return reading
    return replace(reading, short_text=max(SHORT * float(np.median(lengths)), 1.0))

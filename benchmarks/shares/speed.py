"""The processor time that a large report's maths takes, on made-up probabilities."""

import time

import numpy as np
from scipy.special import expit, softmax

from classifier.bayes import shares

TEXTS = 100_000
LABELS = 48
GROUPS = 24
HELD_OUT = 2_000


def run() -> None:
    random = np.random.default_rng(0)
    for several in (False, True):
        truth = random.integers(LABELS, size=TEXTS)[:, None] == np.arange(LABELS)
        scores = 3 * random.normal(3 * truth)
        probabilities = expit(scores - 4.5 - np.log(LABELS - 1)) if several else softmax(scores, axis=1)
        record = shares.ModelRecord(
            columns=tuple(map(str, range(LABELS))),
            thresholds=np.full(LABELS, 0.5) if several else None,
            priors=np.full(LABELS, 1 / LABELS),
            held_out=probabilities[:HELD_OUT],
            truth=truth[:HELD_OUT].astype(float),
            is_calibrated=True,
        )
        groups = random.integers(GROUPS, size=TEXTS)
        start = time.process_time()
        sums = shares.summarise(record, probabilities, groups=groups)
        estimate = shares.estimate(record, sums)
        shares.changes(estimate)
        shares.differences(estimate)
        seconds = time.process_time() - start
        kind = "Several labels" if several else "One label"
        print(f"{kind}: {seconds:.2f} s. A group's sums take {len(sums[0].to_bytes()):,} bytes.")

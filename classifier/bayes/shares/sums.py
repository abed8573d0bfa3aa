"""All that shares need of a group of texts. It holds no text, can be stored, and can be added to others."""

import json
import math
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from classifier.bayes.shares import naming, pooling, priors


@dataclass(frozen=True, eq=False)
class Sums:
    """The last axis of each array follows `labels`. A text that only may be in the group counts in part.

    - texts, and labelled: how many of them people labelled
    - surely: the sum of the squares of the texts' parts, which is `texts` if each is surely in the group
    - by_people, by_model: how often people gave each label, and the model did among the rest
    - unaware: how many of the rest were answered by a model that did not know the label
    - pools, pool_sizes: the rest's probabilities under `priors`, from `pooling.pool`
    - checks, check_truth, check_parts: a row for each random check, which is also among `labelled`
    - unanswered: how many of the rest the model had no answer for, and so are in no count
    """

    labels: tuple[str, ...]
    several: bool
    is_calibrated: bool
    texts: float
    labelled: float
    surely: float
    priors: np.ndarray
    by_people: np.ndarray
    by_model: np.ndarray
    unaware: np.ndarray
    pools: np.ndarray
    pool_sizes: np.ndarray
    checks: np.ndarray
    check_truth: np.ndarray
    check_parts: np.ndarray
    unanswered: float = 0.0

    @property
    def unlabelled(self) -> float:
        """How many texts have only the model's answer."""
        return max(self.texts - self.labelled, 0.0)

    def renamed(self, names: Mapping[str, str]) -> "Sums":
        """Follow renames and merges. Labels that `names` lacks keep their names."""
        new = [names.get(label, label) for label in self.labels]
        return self._moved(new, naming.distinct(new))

    def with_labels(self, labels: Sequence[str]) -> "Sums":
        """Follow another list of labels, which has all of these."""
        return self._moved(self.labels, tuple(labels))

    def _moved(self, names: Sequence[str], labels: tuple[str, ...]) -> "Sums":
        if tuple(names) == labels:
            return replace(self, labels=labels)
        moving = ["priors", "by_people", "by_model", "unaware", "pools", "checks", "check_truth"]
        arrays = {name: naming.moved(getattr(self, name), names, labels, self.several) for name in moving}
        sources = naming.moved(np.ones(len(names)), names, labels, several=False)
        arrays["unaware"] = np.where(
            sources == 0, self.unlabelled, arrays["unaware"].clip(0, self.unlabelled)
        )
        if self.several:
            # Histograms cannot say how two labels overlap, so a merged label has only the commonest's.
            commonest = {names[column]: column for column in np.argsort(self.by_people + self.by_model)}
            for name in ("pools", "pool_sizes"):
                kept = getattr(self, name)[:, list(commonest.values())]
                arrays[name] = naming.moved(kept, list(commonest), labels, several=True)
            arrays["pool_sizes"][0, sources == 0] = self.unlabelled
            arrays["unaware"][sources > 1] = self.texts
        return replace(self, labels=labels, **arrays)  # type: ignore[arg-type]

    def to_bytes(self) -> bytes:
        """Pack the sums for storing."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        arrays = {name: value for name, value in values.items() if isinstance(value, np.ndarray)}
        heading = {name: value for name, value in values.items() if name not in arrays}
        heading["shapes"] = {name: array.shape for name, array in arrays.items()}
        numbers = np.concatenate([array.ravel() for array in arrays.values()]).astype("<f4")
        return zlib.compress(json.dumps(heading).encode() + b"\n" + numbers.tobytes())

    @classmethod
    def from_bytes(cls, stored: bytes | memoryview) -> "Sums":
        """Read what `to_bytes` gave."""
        heading, _, packed = zlib.decompress(stored).partition(b"\n")
        values = json.loads(heading)
        numbers = np.frombuffer(packed, "<f4").astype(float)
        for name, shape in values.pop("shapes").items():
            array, numbers = np.split(numbers, [math.prod(shape)])
            values[name] = array.reshape(shape)
        return cls(**{**values, "labels": tuple(values["labels"])})


def combine(parts: Sequence[Sums]) -> Sums:
    """Add up one or more sums, such as a month's days. They may come from different versions of a model."""
    if len({part.several for part in parts}) != 1:
        raise ValueError("Give at least one Sums, and all for one label or all for several.")
    several = parts[0].several
    labels = naming.distinct(*(part.labels for part in parts))
    parts = [part.with_labels(labels) for part in parts]
    prior = np.mean([part.priors for part in parts], axis=0)

    def total(name: str) -> np.ndarray:
        return np.sum([getattr(part, name) for part in parts], axis=0)

    def under_one_prior(name: str) -> np.ndarray:
        return np.concatenate(
            [priors.reweigh(getattr(each, name), each.priors, prior, several) for each in parts]
        )

    sizes = np.concatenate([part.pool_sizes for part in parts])
    pools, pool_sizes = pooling.pool(under_one_prior("pools"), sizes, prior, several)
    return Sums(
        labels=labels,
        several=several,
        is_calibrated=all(part.is_calibrated for part in parts if part.texts),
        texts=float(total("texts")),
        labelled=float(total("labelled")),
        surely=float(total("surely")),
        priors=prior,
        by_people=total("by_people"),
        by_model=total("by_model"),
        unaware=total("unaware"),
        pools=pools,
        pool_sizes=pool_sizes,
        checks=under_one_prior("checks"),
        check_truth=np.concatenate([part.check_truth for part in parts]),
        check_parts=np.concatenate([part.check_parts for part in parts]),
        unanswered=float(total("unanswered")),
    )

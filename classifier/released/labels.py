"""Released functions that know a label by its name alone."""

from classifier import bayes
from classifier.models import Dataset
from classifier.services.data import labels


def renamed_to(dataset: Dataset, name: str) -> str | None:
    """The name that a label was renamed to or merged into, if it was."""
    today = labels.names_now(dataset, [name])[name]
    return None if today == name else today


def colours(dataset: Dataset | None, model: bayes.Model) -> list[int]:
    """The colour of each of a model's labels."""
    known = dict(dataset.labels.values_list("name", "colour")) if dataset else {}
    return [known.get(label, index) for index, label in enumerate(model.labels)]

"""Label Studio's JSON export: a task's data, with a column for each question that annotators answered.

Objects are tuples of (key, value) pairs, as `json_items` gives them.
"""

from collections import Counter, defaultdict
from typing import Any

Pairs = tuple[tuple[str, Any], ...]

_ANNOTATIONS = ("annotations", "completions")  # the second is the name before Label Studio 1.0


def is_task(item: Any) -> bool:
    task = _fields(item)
    return type(task.get("data")) is tuple and any(type(task.get(name)) is list for name in _ANNOTATIONS)


def flattened(item: Pairs) -> Pairs:
    """The task as one plain object."""
    return (*_fields(item)["data"], *answers(item).items())


def answers(item: Pairs) -> dict[str, list[str]]:
    """Each question's labels: the ground truth if there is one, or else what most annotators chose.

    A tie gives all the labels that tied, which makes the task a row with several labels.
    """
    task = _fields(item)
    made = [_fields(each) for name in _ANNOTATIONS for each in _items(task.get(name))]
    made = [annotation for annotation in made if not annotation.get("was_cancelled")]
    truths = [annotation for annotation in made if annotation.get("ground_truth")]
    votes: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for annotation in truths or made:
        for result in map(_fields, _items(annotation.get("result"))):
            if chosen := _chosen(_fields(result.get("value"))):
                votes[str(result.get("from_name", "label"))].update(chosen)
    return {question: _most_chosen(counts) for question, counts in votes.items()}


def _chosen(value: dict[str, Any]) -> list[str]:
    """What one answer says of the whole task. Marked spans and boxes say nothing of it."""
    paths = [" / ".join(map(str, _items(path))) for path in _items(value.get("taxonomy"))]
    chosen = [*_items(value.get("choices")), *paths, value.get("rating")]
    return [str(each) for each in chosen if isinstance(each, str)]


def _most_chosen(counts: Counter[str]) -> list[str]:
    most = max(counts.values())
    return [label for label, count in counts.items() if count == most]


def _fields(value: Any) -> dict[str, Any]:
    return dict(value) if type(value) is tuple else {}


def _items(value: Any) -> list[Any]:
    return value if type(value) is list else []

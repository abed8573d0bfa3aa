"""Label Studio's JSON export: a task's data, with a column for each question that annotators answered.

Objects are tuples of (key, value) pairs, as `json_items` gives them.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

Pairs = tuple[tuple[str, Any], ...]

_ANNOTATIONS = ("annotations", "completions")  # the second is the name before Label Studio 1.0


def is_task(item: Any) -> bool:
    task = _fields(item)
    return type(task.get("data")) is tuple and any(type(task.get(name)) is list for name in _ANNOTATIONS)


def flattened(item: Pairs, with_several: Sequence[str] = ()) -> Pairs:
    """The task as one plain object. If it is annotated, none applies of a question that has no choice."""
    with_none: dict[str, list[str]] = {name: [] for name in with_several} if _annotations(item) else {}
    return (*_fields(item)["data"], *(with_none | answers(item)).items())


def answers(item: Pairs) -> dict[str, list[str]]:
    """Each question's labels: the ground truth if there is one, or else what most annotators chose.

    A tie gives all the labels that tied, which makes a bad row if the question takes one.
    """
    annotations = _annotations(item)
    votes: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for annotation in annotations:
        for question, chosen in annotation.items():
            votes[question].update(chosen)
    return {question: _most_chosen(counts, len(annotations)) for question, counts in votes.items()}


def questions_with_several(item: Pairs) -> set[str]:
    """The questions for which one annotator chose more than one label."""
    return {
        name for annotation in _annotations(item) for name, chosen in annotation.items() if len(chosen) > 1
    }


def _annotations(item: Pairs) -> list[dict[str, list[str]]]:
    """What each annotation that counts has chosen for each question."""
    task = _fields(item)
    made = [_fields(each) for name in _ANNOTATIONS for each in _items(task.get(name))]
    made = [annotation for annotation in made if not annotation.get("was_cancelled")]
    truths = [annotation for annotation in made if annotation.get("ground_truth")]
    return [_choices(annotation) for annotation in truths or made]


def _choices(annotation: dict[str, Any]) -> dict[str, list[str]]:
    choices: dict[str, list[str]] = {}
    for result in map(_fields, _items(annotation.get("result"))):
        if chosen := _chosen(_fields(result.get("value"))):
            question = str(result.get("from_name", "label"))
            choices[question] = list(dict.fromkeys([*choices.get(question, ()), *chosen]))
    return choices


def _chosen(value: dict[str, Any]) -> list[str]:
    """What one answer says of the whole task. Marked spans and boxes say nothing of it."""
    paths = [" / ".join(map(str, _items(path))) for path in _items(value.get("taxonomy"))]
    chosen = [*_items(value.get("choices")), *paths, value.get("rating")]
    return [str(each) for each in chosen if isinstance(each, str)]


def _most_chosen(counts: Counter[str], annotators: int) -> list[str]:
    most = max(counts.values())
    return [label for label, count in counts.items() if count == most or count > annotators / 2]


def _fields(value: Any) -> dict[str, Any]:
    return dict(value) if type(value) is tuple else {}


def _items(value: Any) -> list[Any]:
    return value if type(value) is list else []

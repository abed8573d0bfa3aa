"""JSON items as rows: each key is a column, and a nested object's keys become `outer.inner`."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any, BinaryIO

from classifier.errors import Refusal
from classifier.tabular.limits import MAX_DEPTH, MB, Limits, too_deep
from classifier.tabular.names import key, quote
from classifier.tabular.readers import json_items, label_studio
from classifier.tabular.readers.json_items import Items
from classifier.tabular.source import Broken, Native, Records, Several, ShortList, Source, Truth

KEYS_WITHIN = 20 * MB  # how much of a file is searched for keys
PLAIN_TYPES = frozenset({str, Native})

Keys = tuple[str, ...]


class _Places:
    """The column of each key. Keys that differ in case or spacing share one, unless one object has both."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self.columns: dict[tuple[str, int], int] = {}
        self.known: dict[Keys, list[int]] = {}

    def indexes_of(self, keys: Keys) -> list[int]:
        if keys not in self.known:
            if len(self.known) > 1000:
                self.known.clear()
            seen: Counter[str] = Counter()
            self.known[keys] = [self._column(name, seen) for name in keys]
        return self.known[keys]

    def _column(self, name: str, seen: Counter[str]) -> int:
        folded = key(name)
        seen[folded] += 1
        column = self.columns.setdefault((folded, seen[folded]), len(self.names))
        if column == len(self.names):
            self.names.append(name)
        return column


def probe(file: BinaryIO, format: str, encoding: str, limits: Limits) -> Source:
    source = Source(format, unit="line" if format == "jsonl" else "item", encoding=encoding)
    items = _items(file, source, limits)
    first = list(islice(items, 2))
    if first and all(type(item) is list for _, item in first):
        return source  # rows of cells, as in a CSV file
    if len(first) == 1 and not label_studio.is_task(first[0][1]) and _is_wrapper(first[0][1]):
        raise Refusal(
            "The file is one JSON object with the examples inside it. "
            'Save them as an array of objects, such as [{"text": "…", "label": "…"}]. '
            'In pandas, that is to_json(orient="records").'
        )
    texts = bool(first) and all(type(item) is str for _, item in first)
    places = _Places()
    questions: Counter[str] = Counter()
    with_several: set[str] = set()
    for number, item in chain(first, items):
        if label_studio.is_task(item):
            questions.update(label_studio.answers(item).keys())
            with_several |= label_studio.questions_with_several(item)
        if type(item) is tuple:
            places.indexes_of(_flatten(item, f"{source.unit} {number}", limits)[0])
            limits.check_columns(len(places.names))
        if file.tell() > KEYS_WITHIN:
            break
    most_answered = max(questions, key=questions.__getitem__, default=None)
    stated = tuple((name, name in with_several) for name in questions if name in places.names)
    return replace(
        source, names=tuple(places.names or ["text"] * texts), label=most_answered, questions=stated
    )


def records(file: BinaryIO, source: Source, limits: Limits) -> Records:
    places = _Places()
    in_order = places.indexes_of(source.names or ())
    width = len(in_order)
    with_several = [name for name, several in source.questions if several]
    for number, item in _items(file, source, limits):
        place = f"{source.unit} {number}"
        if isinstance(item, Broken):
            yield number, item
        elif source.names is None and type(item) is list:
            yield number, [_cell(value, place) for value in item]
        elif type(item) is tuple and source.names is not None:
            if with_several and label_studio.is_task(item):
                item = label_studio.flattened(item, with_several)
            keys, cells = _flatten(item, place, limits)
            columns = places.indexes_of(keys)
            limits.check_columns(len(places.names))
            yield number, cells if columns == in_order else _arranged(keys, cells, columns, width)
        elif type(item) is str and source.names == ("text",):
            yield number, [item]
        else:
            expected = "an array" if source.names is None else "an object"
            yield number, Broken([_as_json(item, place)], f"it is not {expected}")


def _items(file: BinaryIO, source: Source, limits: Limits) -> Items:
    reader = json_items.from_lines if source.format == "jsonl" else json_items.from_array
    return reader(file, source.encoding, limits)


def _is_wrapper(item: Any) -> bool:
    if type(item) is not tuple or any(
        key(name) in ("text", "label") and type(value) is str for name, value in item
    ):
        return False
    values = [value for _, value in item]
    rows = any(type(value) is list and value and type(value[0]) in (tuple, list) for value in values)
    return rows or (bool(values) and all(type(value) in (tuple, list) for value in values))


def _arranged(keys: Keys, cells: list[str], columns: list[int], width: int) -> list[str]:
    row, late = [""] * width, {}
    for name, cell, column in zip(keys, cells, columns, strict=True):
        if column < width:
            row[column] = cell
        elif cell:
            late[name] = cell
    if late:
        reason = f"its key {quote(next(iter(late)))} first appears too late; add it to the first object"
        return Broken([*row, *late.values()], reason)
    return row


def _flatten(pairs: tuple[tuple[str, Any], ...], place: str, limits: Limits) -> tuple[Keys, list[str]]:
    if not pairs:
        return (), []
    keys, values = zip(*pairs, strict=True)
    if not PLAIN_TYPES.issuperset(map(type, values)):
        if "data" in keys and label_studio.is_task(pairs):
            return _flatten(label_studio.flattened(pairs), place, limits)
        keys, values = zip(*islice(_leaves(pairs, place, "", 1), limits.columns + 1), strict=True)
    limits.check_columns(len(keys))
    return keys, list(values)


def _leaves(pairs: Any, place: str, prefix: str, depth: int) -> Iterator[tuple[str, str]]:
    if depth > MAX_DEPTH:
        raise too_deep(place)
    for name, value in pairs:
        if type(value) is tuple and len(value) == 1 and value[0][0] == "choices":
            value = value[0][1]  # Label Studio's short export, where a task has several
        if type(value) is tuple and value:
            yield from _leaves(value, place, f"{prefix}{name[:200]}.", depth + 1)
        else:
            yield prefix + name, _cell(value, place)


def _cell(value: Any, place: str) -> str:
    if type(value) is list and len(value) == 1 and isinstance(value[0], str):
        # Labelling tools write a single label as a list.
        return ShortList(value[0]) if type(value[0]) is str else value[0]
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return Truth(json.dumps(value))
    if value is None or value in ([], ()):
        return ShortList() if value == [] else ""
    text = _as_json(value, place)
    return Several(text) if type(value) is list else text


def _as_json(value: Any, place: str, depth: int = 1) -> str:
    if depth > MAX_DEPTH:
        raise too_deep(place)
    if type(value) is list:
        return "[" + ", ".join(_as_json(each, place, depth + 1) for each in value) + "]"
    if type(value) is tuple:
        pairs = (f"{_as_json(name, place)}: {_as_json(each, place, depth + 1)}" for name, each in value)
        return "{" + ", ".join(pairs) + "}"
    return value if type(value) is Native else json.dumps(value, ensure_ascii=False)

"""Cells that hold several labels. An example has one, so we say so, and offer a yes/no question instead."""

import re
from collections import Counter
from collections.abc import Iterable

from classifier.tabular.names import key
from classifier.tabular.source import Several

REASON = "it has several labels"  # how a bad row's reason starts
ADVICE = (
    "An example has one label. To train a yes/no model for one of them, choose it under "
    "“Ask only about” in the preview, or with --yes-no LABEL."
)

_LIST = re.compile(r"""(?:\{\s*"choices":\s*)?\[(.*)\]\}?""", re.DOTALL)  # JSON's, Python's or Label Studio's
_ITEM = re.compile(r""""((?:[^"\\]|\\.)*+)"|'([^']*+)'|([^,\s][^,]*+)""")
_MARK = re.compile(r"[,;|\n]")


def parts(cell: str) -> list[str]:
    """The labels that a cell would hold, if it is a list of them."""
    if listed := _LIST.fullmatch(cell):
        found = map("".join, _ITEM.findall(listed[1]))
    elif isinstance(cell, Several):
        found = map(str, cell.split())
    else:
        found = map(str, _MARK.split(cell))
    return list(dict.fromkeys(filter(None, map(str.strip, found))))


def first_among(cells: Iterable[str]) -> str | None:
    """The first cell that lists labels. A comma alone is no sign: the parts must be labels elsewhere too."""
    distinct = {cell: parts(cell) for cell in cells}
    alone = {key(labels[0]) for labels in distinct.values() if len(labels) == 1}
    uses = Counter(key(label) for labels in distinct.values() for label in labels)
    for cell, labels in distinct.items():
        keys = set(map(key, labels))
        shared = keys <= alone or all(uses[each] > 1 for each in keys)
        if len(labels) > 1 and (shared or isinstance(cell, Several) or _LIST.fullmatch(cell)):
            return cell
    return None


def commonest(cells: Iterable[str], most: int = 200) -> list[str]:
    """The single labels in some cells, the commonest first."""
    counts = Counter(label for cell in cells for label in parts(cell))
    return [label for label, _ in counts.most_common(most)]


def yes_or_no(cell: str | None, label: str) -> str | None:
    """The label if the cell holds it, and otherwise its opposite. A blank stays unlabelled."""
    if cell is None or cell.isspace():
        return None
    held = map(key, [cell, *parts(cell)])
    return label if key(label) in held else f"not {label}"

"""Finding runs of neighbouring columns that could each stand for a label of one question."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from classifier.tabular.answers import ticks
from classifier.tabular.guess.kinds import Values
from classifier.tabular.guess.label import Sample
from classifier.tabular.names import LABEL_NAMES, LIST_NAMES, OUTCOME_NAMES, key

MANY = 10  # columns
_RARE = 0.2  # of rows
_NO_THEMES = OUTCOME_NAMES | {"label", "class", "target", "sentiment"}
_STRAY_SHARE = 0.02  # of a column's cells
_STRAY_TICKS = 0.1  # or of its ticks
_FEWEST = 3  # columns, unless their names say that they belong together
_FACT_NAME = re.compile(r"(?i:(is|has|had|was|can|did|owns?|uses|contains)[\W_].*)|(is|has)[A-Z].*|.*\?")
_SURVEY_NUMBER = re.compile(r"Q(ID)?\d+[a-z]?", re.IGNORECASE)
_NUMBERED = re.compile(r"(.*?)[\W_]*\d{1,3}")
_WORDS_OF_A_QUESTION = 4
_UNCLEAR = "unclear"  # an empty or untidy column, which belongs to a run only if it lies within it
_OWN_TEXT = "own text"


@dataclass(frozen=True)
class Run:
    """Some tick columns, and what the sample shows of them."""

    indexes: tuple[int, ...]
    stem: str  # what their names start with
    hold_labels: bool  # a ticked cell has its label's text
    say_no: bool  # a cell with no tick has a 0 or a no
    ticks_per_row: tuple[int, ...]  # in the rows where anything is written

    @property
    def is_named_as_labels(self) -> bool:
        return is_label_stem(self.stem)

    @property
    def density(self) -> float:
        return sum(self.ticks_per_row) / max(len(self.ticks_per_row) * len(self.indexes), 1)

    @property
    def takes_several(self) -> bool:
        """Whether a row can have any number of ticks, and not just one."""
        return (
            max(self.ticks_per_row, default=0) > 1
            or self.ticks_per_row.count(0) > len(self.ticks_per_row) / 5
        )


def find(sample: Sample, among: Sequence[int]) -> list[Run]:
    """The runs among some columns, from left to right."""
    styles = {index: style for index in among if (style := _style(sample.names[index], sample.values[index]))}
    found = []
    for neighbours in _neighbours(styles):
        for indexes in _by_stem(sample, neighbours):
            run = measured(sample, _trimmed(sample, indexes, styles)) if indexes else None
            if run and _is_enough(run, styles):
                found.append(run)
    return sorted(found, key=lambda run: run.indexes)


def measured(sample: Sample, indexes: Sequence[int]) -> Run:
    """The columns as a run, whatever they hold."""
    names = [sample.names[index] for index in indexes]
    cells = Counter(cell for index in indexes for cell in sample.values[index])
    marks = sum(count for cell, count in cells.items() if ticks.state(cell))
    hold_labels = sum(count for cell, count in cells.items() if ticks.state(cell) is None) > marks
    on = {cell for cell in cells if ticks.state(cell) or (hold_labels and ticks.state(cell) is None)}
    written = on | set(filter(ticks.says_no, cells))
    rows = ([row[index] for index in indexes] for row in sample.rows)
    counts = tuple(sum(map(on.__contains__, row)) for row in rows if not written.isdisjoint(row))
    return Run(tuple(indexes), _shared_stem(names), hold_labels, written != on, counts)


def ticked_share(sample: Sample, index: int) -> float:
    """How many of a column's filled cells are ticks."""
    values = sample.values[index]
    return sum(bool(ticks.state(cell)) for cell in values) / max(len(values), 1)


def is_label_stem(stem: str) -> bool:
    return key(stem) in LIST_NAMES or key(stem) in LABEL_NAMES


def is_named_as_a_fact(name: str) -> bool:
    """Such as `has_garden`, or `Would you come again?`."""
    return bool(_FACT_NAME.fullmatch(name))


def are_dummies(sample: Sample, run: Run) -> bool:
    """Whether the columns are categories that were spread out for another program, such as `city_Lyon`."""
    if not run.say_no:
        return False
    by_start = groupby(run.indexes, lambda index: ticks.starts_of(sample.names[index])[:1])
    parts = [(start, list(indexes)) for start, indexes in by_start]
    spread = [
        indexes
        for start, indexes in parts
        if start and len(indexes) > 1 and max(measured(sample, indexes).ticks_per_row, default=0) <= 1
    ]
    return len(set(run.ticks_per_row)) == 1 or sum(map(len, spread)) >= len(run.indexes) * 0.75


def _style(name: str, values: Values) -> str | None:
    """How a column's ticks are written, or None if it holds something else."""
    if not values:
        return _UNCLEAR
    numbered = _NUMBERED.fullmatch(name)
    if len(set(values[:100])) > 8 and not numbered:
        return None
    counts = Counter(values)
    marks = sum(count for cell, count in counts.items() if ticks.state(cell))
    strays = sum(count for cell, count in counts.items() if ticks.state(cell) is None)
    if strays <= min(max(len(values) * _STRAY_SHARE, marks * _STRAY_TICKS, 1), marks):
        spelled = [cell.lower() for cell in counts if ticks.state(cell) or ticks.says_no(cell)]
        return "words" if any(cell.isalpha() and cell != "x" for cell in spelled) else "marks"
    if marks > strays:
        return _UNCLEAR
    own = [cell for cell in counts if cell not in ("0", "-99")]
    if numbered and key(numbered[1]) in LIST_NAMES:
        return _OWN_TEXT  # Theme 1, Theme 2
    is_box = key(name).removesuffix("]").endswith(key(own[0])) or (numbered and _is_question(numbered[1]))
    return _OWN_TEXT if len(own) == 1 and is_box else None


def _neighbours(styles: dict[int, str]) -> Iterator[list[int]]:
    """Unbroken runs of one style. An unclear column fits any."""
    run: list[int] = []
    current = _UNCLEAR
    for index, style in styles.items():
        if run and (index != run[-1] + 1 or len({current, style} - {_UNCLEAR}) > 1):
            yield run
            run, current = [], _UNCLEAR
        run.append(index)
        current = current if style == _UNCLEAR else style
    if run:
        yield run


def _by_stem(sample: Sample, indexes: list[int]) -> Iterator[list[int]]:
    """Parts a run where its names show different questions. `Staff - rude` and `Price - high` do not."""
    stems = {index: _question_in(sample.names[index]) for index in indexes}
    unnamed = [index for index in indexes if not stems[index]]
    uses = Counter(stems.values())

    def question_of(index: int) -> str:
        """One theme among the others may start as a question does, such as `topic_change`."""
        is_amid = bool(unnamed) and unnamed[0] < index < unnamed[-1]
        return "" if is_amid or uses[stems[index]] == 1 else stems[index]

    for _, part in groupby(indexes, question_of):
        yield list(part)


def _question_in(name: str) -> str:
    numbered = _NUMBERED.fullmatch(name)
    stems = [*map(ticks.stem, ticks.starts_of(name)), *([numbered[1]] if numbered else [])]
    return next((key(stem) for stem in stems if is_label_stem(stem) or _is_question(stem)), "")


def _is_question(stem: str) -> bool:
    is_long = len(stem.split()) >= _WORDS_OF_A_QUESTION
    return is_long or stem.endswith("?") or bool(_SURVEY_NUMBER.fullmatch(stem))


def _shared_stem(names: Sequence[str]) -> str:
    if len(names) < 2:
        return ""
    numbered = {match and match[1] for match in map(_NUMBERED.fullmatch, names)}
    return ticks.stem(ticks.shared_start(names)) or (len(numbered) == 1 and numbered.pop()) or ""


def _trimmed(sample: Sample, indexes: list[int], styles: dict[int, str]) -> list[int]:
    """Without the columns at either end that are unlike the rest, such as `Would recommend`."""
    if all(_question_in(sample.names[index]) for index in indexes):
        return indexes
    traits = {
        index: (any(map(ticks.says_no, set(sample.values[index]))), is_named_as_a_fact(sample.names[index]))
        for index in indexes
        if styles[index] != _UNCLEAR
    }
    usual = Counter(traits.values()).most_common(1)
    alike = [
        index
        for index, own in traits.items()
        if own == usual[0][0] and not (own[0] and _is_the_label(sample, index, len(indexes)))
    ]
    return [index for index in indexes if alike and alike[0] <= index <= alike[-1]]


def _is_the_label(sample: Sample, index: int, neighbours: int) -> bool:
    """Whether a column of yes and no stands by itself. Among many themes, a rare one may be called `Spam`."""
    name = key(sample.names[index])
    is_rare_theme = neighbours >= MANY and ticked_share(sample, index) < _RARE and name not in _NO_THEMES
    return (name in LABEL_NAMES or name in OUTCOME_NAMES) and not is_rare_theme


def _is_enough(run: Run, styles: dict[int, str]) -> bool:
    fewest = 2 if run.is_named_as_labels or run.hold_labels else _FEWEST
    used = sum(styles[index] != _UNCLEAR for index in run.indexes)
    return len(run.indexes) >= fewest and used > 1 and any(run.ticks_per_row)

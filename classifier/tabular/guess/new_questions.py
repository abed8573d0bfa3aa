"""Which questions a new table answers, where it is more than one column of single labels.

A wrong guess takes features away from a table, so the file has to show that it is texts with answers.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from classifier.tabular.guess import kinds, lists, tick_runs
from classifier.tabular.guess.label import Choice, Sample
from classifier.tabular.guess.tick_runs import Run
from classifier.tabular.names import LABEL_NAMES, LIST_NAMES, OUTCOME_NAMES, TEXT_NAMES, key

# A column with such a name is the one thing to predict, and what stands beside it is evidence.
_THE_LABEL = (OUTCOME_NAMES - {"categories", "queue"}) | {"label", "class", "target", "outcome", "spam", "y"}
_ANSWER_NAME = re.compile(
    r"(.*[\W_])?(sentiment|polarity|tone|mood|emotion|urgency|priority|severity)(\W.*)?"
)
_CODING_NAME = re.compile(r"\b(themes?|coded|coding)\b")
_SENTIMENTS = frozenset({"positive", "negative", "neutral", "mixed", "pos", "neg"})
_OFTEN_FEATURES = frozenset({"tags", "tag", "genres"})
_SOME = 5  # tick columns
_HALF = 0.5
_SPARSE = 0.35  # of cells that are ticked


@dataclass(frozen=True)
class Found:
    """A question's place in a table: one column, or a run of tick columns."""

    indexes: tuple[int, ...]
    several: bool = False
    run: Run | None = None
    name: str = ""


def in_run(run: Run) -> Found:
    return Found(run.indexes, run.takes_several, run)


def guess(sample: Sample, free: Sequence[int], single: Choice) -> list[Found]:
    """The questions, in the file's order, or none if `single`, the guess at one label, stands."""
    runs = tick_runs.find(sample, free)
    ticked = {index for run in runs for index in run.indexes}
    loose = [index for index in free if index not in ticked]
    listing = [index for index in loose if _may_list_labels(sample, index, single)]
    if not runs and not listing:
        return []
    table = _Table.of(sample, [index for index in loose if index not in listing], single)
    found = [in_run(run) for run in runs if _is_question(run, table)]
    found += [Found((index,), several=True) for index in listing if _is_asked(index, table, bool(found))]
    if not found or (single.is_spread and len(found) == 1 and not found[0].several):
        return []
    if table.has_text:
        found += [Found((index,)) for index in table.answers]
    elif table.rival in table.answers:
        found.append(Found((table.rival,)))
    return sorted(found, key=lambda each: each.indexes)


def in_place_of_one(sample: Sample, single: Choice) -> Found | None:
    """The guess at one label as a question with several, if some of its rows have more than one tick."""
    if single.is_spread and single.flags and single.flags.several:
        return replace(in_run(tick_runs.measured(sample, single.flags.indexes)), several=True)
    return None


@dataclass(frozen=True)
class _Table:
    """What a table holds apart from its tick columns and lists."""

    sample: Sample
    guessed: int | None  # the column that would be the only label
    rival: int | None  # that column, if it is one of these
    has_text: bool
    answers: list[int]  # the columns that are named or filled as answers are
    facts: int  # how many others a model would learn from

    @classmethod
    def of(cls, sample: Sample, rest: list[int], single: Choice) -> "_Table":
        uses = {index: kinds.kind_of(sample.names[index], sample.values[index])[0] for index in rest}
        possible = kinds.possible_labels(sample.names, sample.values, rest)
        rival = single.index if single.index in rest else None
        answers = [index for index in rest if index in (*possible, rival) and _is_answer(sample, index)]
        others = [kind for index, kind in uses.items() if index not in answers]
        facts = others.count("number") + others.count("category")
        return cls(sample, single.index, rival, "text" in others, answers, facts)

    @property
    def has_the_label(self) -> bool:
        return self.guessed is not None and key(self.sample.names[self.guessed]) in _THE_LABEL

    @property
    def has_a_sentiment(self) -> bool:
        return any("sentiment" in key(self.sample.names[index]) for index in self.answers)


def _is_answer(sample: Sample, index: int) -> bool:
    name = key(sample.names[index])
    values = set(map(key, set(sample.values[index])))
    is_named = name in LABEL_NAMES or name in _THE_LABEL or bool(_ANSWER_NAME.fullmatch(name))
    return len(values) > 1 and (is_named or values <= _SENTIMENTS)


def _may_list_labels(sample: Sample, index: int, single: Choice) -> bool:
    name = key(sample.names[index])
    last_word = re.split(r"[\W_]", name)[-1]
    is_named = last_word in LIST_NAMES or name in LABEL_NAMES or bool(_CODING_NAME.search(name))
    is_last_hope = single.index is None and index == len(sample.names) - 1 > 0 and name not in TEXT_NAMES
    if not (is_named or index == single.index or is_last_hope):
        return False
    values = sample.values[index]
    is_plural = last_word in LIST_NAMES and last_word.endswith("s")
    if not lists.are_lists(values, is_named_so=is_plural):
        return False
    return is_named or index == single.index or _labels_repeat(values)


def _labels_repeat(values: kinds.Values) -> bool:
    """As a sentence's clauses do not."""
    separator = lists.splitter(values).separator
    parts = [part.strip() for cell in values for part in cell.split(separator)]
    return len(set(parts)) <= len(parts) / 2


def _is_asked(index: int, table: _Table, has_ticks: bool) -> bool:
    """Whether a column of lists is a question, and not a feature."""
    name = key(table.sample.names[index])
    if index == table.guessed:
        is_named = name in LIST_NAMES or name in LABEL_NAMES
        return is_named or not has_ticks
    if table.rival is None:
        return table.has_text or table.guessed is None
    is_beside_an_answer = table.rival in table.answers
    return (
        table.has_text and not table.has_the_label and not (is_beside_an_answer and name in _OFTEN_FEATURES)
    )


def _is_question(run: Run, table: _Table) -> bool:
    """Whether tick columns are a question's labels, and not features that are each yes or no."""
    sample = table.sample
    size = len(run.indexes)
    if run.is_named_as_labels:
        return table.rival is None or run.takes_several or (table.has_text and not run.say_no)
    if not table.has_text:
        return run.hold_labels and table.rival is None and table.facts > 0
    if tick_runs.are_dummies(sample, run):
        return False
    is_like_themes = size >= _SOME and run.density <= _SPARSE and table.facts * 2 <= size
    if table.rival is None and (table.guessed is None or table.guessed in run.indexes):
        return is_like_themes or table.facts < (1 if run.say_no else size)
    if sum(tick_runs.is_named_as_a_fact(sample.names[index]) for index in run.indexes) > size / 2:
        return False
    if table.has_the_label:
        return is_like_themes and size >= tick_runs.MANY and not run.say_no
    if run.say_no:
        are_rare = all(tick_runs.ticked_share(sample, index) <= _HALF for index in run.indexes)
        return is_like_themes or (table.has_a_sentiment and not table.facts and are_rare)
    is_label_last = table.rival == len(sample.names) - 1 and table.rival not in table.answers
    return size >= _SOME or (table.facts < size and not is_label_last)

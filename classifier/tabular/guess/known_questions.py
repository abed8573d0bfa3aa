"""Which of a file's columns answer the questions that its dataset has, and which ask new ones."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from classifier.errors import Refusal
from classifier.tabular.answers import ticks
from classifier.tabular.answers.label_lists import NestedList
from classifier.tabular.answers.questions import KnownQuestion
from classifier.tabular.guess import label, lists, new_questions, tick_runs
from classifier.tabular.guess.label import Choice, Sample
from classifier.tabular.guess.new_questions import Found
from classifier.tabular.layout import Choices
from classifier.tabular.names import key, position, quote


def match(
    sample: Sample,
    choices: Choices,
    asked: Sequence[Found],
    stated: Mapping[int, bool],
    free: Sequence[int],
    single: Choice,
) -> list[Found]:
    """The user's questions and the dataset's, and then any new ones that the file itself names."""
    known = choices.known
    shown = [question for question in known if not question.is_removed]
    found = [_named(sample, each, choices, is_alone=len(asked) == 1) for each in asked]

    def unused() -> list[int]:
        return [index for index in free if not any(index in each.indexes for each in found)]

    def unanswered() -> list[KnownQuestion]:
        return [question for question in known if question.name not in (each.name for each in found)]

    for question in unanswered():
        if (index := position(question.name, sample.names)) is not None and index in unused():
            several = question.several or _becomes_several(sample, index, question, choices, stated)
            found.append(Found((index,), several, name=question.name))
    is_only_label = len(shown) == 1 and not shown[0].several
    if choices.many_questions and not (is_only_label and not found and list(stated.values()) == [False]):
        found += [Found((index,), stated[index]) for index in unused() if index in stated]
    for question in filter(shown.__contains__, unanswered()):
        if is_only_label and not found:
            found += _only_label(sample, question, choices, unused(), single)
        elif by_labels := _by_its_labels(sample, question, unused(), is_alone=len(shown) == 1):
            found.append(by_labels)
    return found


def tick_labels(columns: Sequence[str], known: Collection[str]) -> list[str]:
    """The label that each tick column stands for, spelled as the question has it."""
    spellings = {key(each): each for each in known} | {each: each for each in known}
    readings = [ticks.label_names(columns), list(columns)]
    best = max(readings, key=lambda labels: sum(key(each) in spellings for each in labels))
    return [spellings.get(each) or spellings.get(key(each), each) for each in best]


def _named(sample: Sample, found: Found, choices: Choices, *, is_alone: bool) -> Found:
    """A question that the user chose, under the name of the dataset's that it is, if it is one."""
    known = choices.known
    own_name = found.name or ("" if found.run else sample.names[found.indexes[0]])
    own_name = choices.other_names.get(own_name, own_name)
    place = position(own_name, [question.name for question in known])
    if place is not None:
        question = known[place]
        if found.several and not question.several and question.labels:
            raise Refusal(f"The question {quote(question.name)} takes one label. Give this one another name.")
        return replace(found, name=question.name, several=question.several or found.several)
    if found.name:
        return found
    # A dataset's only question may be answered by a column of any name.
    is_only = all(question.is_removed for question in known[1:])
    if is_alone and is_only and (known[0].several or not found.several):
        has_own_column = found.several and position(known[0].name, sample.names) is not None
        if not has_own_column:
            return replace(found, name=known[0].name, several=known[0].several)
    return found


def _becomes_several(
    sample: Sample, index: int, question: KnownQuestion, choices: Choices, stated: Mapping[int, bool]
) -> bool:
    """Whether the file shows that a question with no labels yet takes several."""
    if question.labels or not choices.many_questions:
        return False
    return stated[index] if index in stated else lists.are_lists(sample.values[index])


def _only_label(
    sample: Sample, question: KnownQuestion, choices: Choices, free: list[int], single: Choice
) -> list[Found]:
    if choices.many_questions and not question.labels:
        unaided = label.choose(sample, Choices(), None, set(range(len(sample.names))) - set(free))
        if guessed := new_questions.guess(sample, list(range(len(sample.names))), unaided):
            return [each for each in guessed if set(each.indexes) <= set(free)]
    if indexes := label.indexes_of(single):
        run = tick_runs.measured(sample, indexes) if single.is_spread else None
        return [Found(indexes, run=run, name=question.name)]
    return []


def _by_its_labels(
    sample: Sample, question: KnownQuestion, free: list[int], *, is_alone: bool
) -> Found | None:
    """The tick columns that are named as the question's labels, or else a column that mostly holds them."""
    labels = set(map(key, question.every_label))
    for run in [*tick_runs.find(sample, free), *_named_as_labels(sample, labels, free)]:
        is_named = key(run.stem) == key(question.name)
        if is_named or _are_mostly(_labels_of_run(sample, run, question), labels):
            return Found(run.indexes, question.several, run, question.name)
    for index in free:
        held = _labels_of_column(sample, index, question)
        by_chance = all(len(each) < 2 or each in ("yes", "no") for each in held)
        is_the_label = is_alone and key(sample.names[index]) in ("label", "labels")
        if is_the_label or (_are_mostly(held, labels) and not by_chance):
            return Found((index,), question.several, name=question.name)
    return None


def _named_as_labels(sample: Sample, labels: set[str], free: list[int]) -> list[tick_runs.Run]:
    """Such columns need not be neighbours, nor have enough rows to show what they are."""
    indexes = [
        index
        for index in free
        if key(sample.names[index]) in labels and None not in map(ticks.state, set(sample.values[index]))
    ]
    return [tick_runs.measured(sample, indexes)] if len(indexes) > 1 else []


def _labels_of_run(sample: Sample, run: tick_runs.Run, question: KnownQuestion) -> set[str]:
    if run.hold_labels:
        return {key(cell) for index in run.indexes for cell in sample.values[index]}
    used = [any(map(ticks.state, sample.values[index])) for index in run.indexes]
    labels = tick_labels([sample.names[index] for index in run.indexes], question.every_label)
    return {key(each) for each, is_used in zip(labels, used, strict=True) if is_used or not any(used)}


def _labels_of_column(sample: Sample, index: int, question: KnownQuestion) -> set[str]:
    cells = set(sample.values[index])
    if not question.several:
        return set(map(key, cells))
    splitter = lists.splitter(sample.values[index], question.every_label)
    try:
        return {key(each) for cell in cells for each in splitter.labels(cell)}
    except NestedList:
        return set()


def _are_mostly(held: set[str], labels: set[str]) -> bool:
    return len(held & labels) > len(held) / 2

"""The questions that a file answers: the user's choice, the file's own word, the dataset's, or a guess."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from classifier.errors import Refusal
from classifier.tabular.answers import ticks
from classifier.tabular.answers.label_lists import Splitter
from classifier.tabular.answers.questions import Asked, FileQuestion, KnownQuestion
from classifier.tabular.guess import known_questions, label, lists, new_questions, tick_runs
from classifier.tabular.guess.label import Choice, Sample
from classifier.tabular.guess.new_questions import Found
from classifier.tabular.layout import Choices
from classifier.tabular.names import find, key, quote, shortened, tidy, unique

Stated = Mapping[int, bool]  # the columns that the file itself calls questions -> whether they take several


@dataclass(frozen=True)
class Chosen:
    questions: tuple[FileQuestion, ...]
    single: Choice  # the one label, where that is all. It has any flags that could be offered instead
    leaks: frozenset[int] = field(default_factory=frozenset)  # columns of answers that nobody asked for


def choose(
    sample: Sample, choices: Choices, declared: str | None, stated: Stated, passed_over: set[int]
) -> Chosen:
    """`declared` is the column that the format calls the label."""
    is_settled = bool(choices.label or choices.one_hot or choices.yes_no)
    single = label.choose(sample, choices, declared, passed_over)
    taken = {column.name for column in choices.expected}
    given = {find(name, sample.names) for name in choices.kinds}
    open_columns = [at for at, name in enumerate(sample.names) if name not in taken and at not in passed_over]
    free = [index for index in open_columns if index not in given]
    if choices.unlabelled and not choices.many_questions:
        return Chosen((), single)
    if choices.known:
        asked = _as_asked(sample, choices.questions) or (_as_found(sample, single) if is_settled else [])
        found = (
            [] if choices.unlabelled else known_questions.match(sample, choices, asked, stated, free, single)
        )
        return _chosen(sample, choices, found, single, stated)
    unasked = _unasked(sample, choices, declared, open_columns, free, single)
    guessed = unasked
    if stated and choices.many_questions:
        in_order = sorted(stated, key=lambda index: sample.names[index] != declared)
        guessed = [Found((index,), stated[index]) for index in in_order if index in free]
    if choices.unlabelled:
        found = []
    elif choices.questions:
        found = _as_asked(sample, choices.questions)
    else:
        found = guessed if guessed and not is_settled else _as_found(sample, single)
    leaks = {at for each in unasked if _is_coded(each) for at in each.indexes}
    leaks |= stated.keys() if choices.many_questions else set()
    return replace(_chosen(sample, choices, found, single, stated), leaks=frozenset(leaks))


def _unasked(
    sample: Sample,
    choices: Choices,
    declared: str | None,
    open_columns: list[int],
    free: list[int],
    single: Choice,
) -> list[Found]:
    """The questions that the file has if the user says nothing, unless that is just one label."""
    if not choices.many_questions or len(sample.names) == 1:
        return []
    if choices.label or choices.one_hot or choices.questions or choices.unlabelled:
        passed_over = set(range(len(sample.names))) - set(open_columns)
        single = label.choose(sample, Choices(kinds=choices.kinds), declared, passed_over)
    found = new_questions.guess(sample, open_columns, single)
    found = found or list(filter(None, [new_questions.in_place_of_one(sample, single)]))
    return [each for each in found if set(each.indexes) <= set(free)]


def _is_coded(found: Found) -> bool:
    """What a coder marked gives the answer away, but what a respondent ticked is evidence like any other."""
    if found.run is None:
        return found.several
    return found.run.is_named_as_labels or not found.run.hold_labels


def _as_found(sample: Sample, single: Choice) -> list[Found]:
    if single.flags and single.is_spread:
        return [Found(single.flags.indexes, run=tick_runs.measured(sample, single.flags.indexes))]
    return [] if single.index is None else [Found((single.index,))]


def _as_asked(sample: Sample, asked: Sequence[Asked]) -> list[Found]:
    found = []
    for each in asked:
        if each.ticks:
            ends = [sorted(find(name, sample.names) for name in span) for span in each.ticks]
            indexes = sorted({index for first, last in ends for index in range(first, last + 1)})
            run = tick_runs.measured(sample, indexes)
            several = run.takes_several if each.several is None else each.several
            found.append(Found(tuple(indexes), several, run, each.name))
        else:
            found.append(Found((find(each.column, sample.names),), bool(each.several), name=each.name))
    return found


def _chosen(sample: Sample, choices: Choices, found: list[Found], single: Choice, stated: Stated) -> Chosen:
    _check(sample, found)
    known = {question.name: question for question in choices.known}
    names = _names(sample, found, known)
    questions = tuple(
        _question(sample, each, name, known.get(name), stated)
        for each, name in zip(found, names, strict=True)
    )
    is_single = [(each.indexes, each.several) for each in found] == [(label.indexes_of(single), False)]
    keeps_notes = is_single or not (found or label.indexes_of(single))
    return Chosen(questions, single if keeps_notes else Choice(flags=single.flags))


def _check(sample: Sample, found: Sequence[Found]) -> None:
    used = [index for each in found for index in each.indexes]
    if twice := [index for index in used if used.count(index) > 1]:
        raise Refusal(f"The column {quote(sample.names[twice[0]])} is given to two questions. Choose one.")
    if len(used) == len(sample.names):
        raise Refusal("Every column would be a question. Leave at least one for a model to learn from.")


def _names(sample: Sample, found: Sequence[Found], known: Collection[str]) -> list[str]:
    """Each question's name, which no other question and no other column has."""
    used = {index for each in found for index in each.indexes}
    taken = [name for index, name in enumerate(sample.names) if index not in used]
    settled = [
        shortened(tidy(each.name)) or ("" if each.run else sample.names[each.indexes[0]]) for each in found
    ]
    keys = [key(name) for name in settled if name]
    if twice := [name for name in settled if keys.count(key(name)) > 1]:
        raise Refusal(f"Two questions are both called {quote(twice[0])}. Give each its own name.")
    if clashing := [name for name in settled if name not in known and key(name) in map(key, taken)]:
        raise Refusal(f"The file has a column {quote(clashing[0])}. Give the question another name.")
    names: list[str] = []
    for each, name in zip(found, settled, strict=True):
        usual = "label" if not each.several else "labels" if len(found) == 1 else "Themes"
        stem = each.run.stem if each.run and (each.several or len(found) > 1) else ""
        names.append(name or unique([*taken, *filter(None, settled), *names, stem or usual])[-1])
    return names


def _question(
    sample: Sample, found: Found, name: str, known: KnownQuestion | None, stated: Stated
) -> FileQuestion:
    columns = tuple(sample.names[index] for index in found.indexes)
    question = FileQuestion(name, columns, found.several, former_labels=known.former_labels if known else {})
    known_labels = known.every_label if known else []
    if found.run:
        labels = known_questions.tick_labels(columns, known_labels) if known else ticks.label_names(columns)
        return replace(question, ticked_labels=tuple(labels), ticks_are_labels=found.run.hold_labels)
    if not found.several:
        return question
    (index,) = found.indexes
    splitter = Splitter() if index in stated else lists.splitter(sample.values[index], known_labels)
    return replace(question, splitter=splitter)

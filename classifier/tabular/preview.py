"""A layout's first rows, and what their answers show: the labels, and what a blank says."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from classifier.tabular.answers import blanks
from classifier.tabular.answers.questions import Answer, FileQuestion, labels_in
from classifier.tabular.guess import lists
from classifier.tabular.layout import AnswerCounts, Choices, Layout, Row
from classifier.tabular.limits import Limits
from classifier.tabular.names import lookalike_note, lookalikes, quote
from classifier.tabular.rows import RowMaker
from classifier.tabular.source import Record

PREVIEW_ROWS = 10


def with_preview(
    layout: Layout, body: list[Record], choices: Choices, stated: Collection[str], limits: Limits
) -> Layout:
    """`stated` are the columns that the file itself calls questions. It says "none" where it means that."""
    maker = RowMaker(layout, limits)
    rows, bad = maker.make(body)
    notes = [f"The column {quote(own)} is read as {quote(name)}." for own, name in layout.read_as.items()]
    notes += [*layout.remarks, *maker.warnings()]
    if any(question.several for question in layout.questions):
        layout = _with_blanks_decided(layout, rows, choices, stated)
        rows, _ = RowMaker(layout, limits).make(body)
        rows = blanks.BlankSettler(layout.questions, layout.witnesses).settle(rows, is_last=True)
    counts = [_counted(_answers(rows, index)) for index in range(len(layout.questions))]
    for each in counts:
        notes += map(lookalike_note, lookalikes(each.labels)[:5])
    if bad:
        notes.append(f"{len(bad):,} of the first {len(body):,} rows cannot be read, such as {bad[0]}.")
    if layout.yes_no and layout.yes_no not in counts[0].labels:
        notes.append(f"None of the first {len(body):,} rows has the label {quote(layout.yes_no)}.")
    warnings = [*layout.warnings, *_lists_as_labels(layout, counts, stated)]
    return replace(layout, preview=rows[:PREVIEW_ROWS], warnings=warnings, remarks=notes, counts=counts)


def _answers(rows: Sequence[Row], index: int) -> list[Answer]:
    return [row.answers[index] for row in rows]


def _with_blanks_decided(
    layout: Layout, rows: list[Row], choices: Choices, stated: Collection[str]
) -> Layout:
    witnesses = tuple(
        index
        for index in range(len(layout.questions))
        if any(answer is not None for answer in _answers(rows, index))
    )

    def decided(index: int, question: FileQuestion) -> FileQuestion:
        if not question.several or (question.columns[0] in stated and not choices.blank):
            return question
        if choices.blank:
            return replace(question, blank=choices.blank)
        answers = _answers(rows, index)
        if None not in answers and _stores_lists(layout, question):
            # doccano writes [] for a text that nobody has looked at. Only a null beside it makes it "none".
            answers = [answer or None for answer in answers]
        blank, gap = blanks.guess(answers, is_alone=not set(witnesses) - {index})
        return replace(question, blank=blank, gap=gap)

    questions = tuple(decided(index, question) for index, question in enumerate(layout.questions))
    return replace(layout, questions=questions, witnesses=witnesses)


def _stores_lists(layout: Layout, question: FileQuestion) -> bool:
    return layout.format in ("json", "jsonl", "parquet") and not question.has_ticks


def _counted(answers: Sequence[Answer]) -> AnswerCounts:
    labels: Counter[str] = Counter()
    for answer, count in Counter(filter(None, answers)).items():
        labels.update(dict.fromkeys(labels_in(answer), count))
    return AnswerCounts(dict(labels.most_common()), answers.count(()), answers.count(None))


def _lists_as_labels(
    layout: Layout, counts: Sequence[AnswerCounts], stated: Collection[str]
) -> Iterator[str]:
    for question, counted in zip(layout.questions, counts, strict=True):
        is_open = not (question.several or layout.yes_no or question.columns[0] in stated)
        if is_open and (cell := lists.first_list(counted.labels)):
            yield question.list_warning(cell)

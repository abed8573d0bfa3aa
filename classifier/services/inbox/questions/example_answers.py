"""Following a relabelled example in a project with several questions, or with several labels."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from django.db.models import QuerySet

from classifier.models import Example, Question, Submission
from classifier.models.questions import decode_keys
from classifier.models.submissions import Keys
from classifier.services.data.questions import answers
from classifier.services.inbox import moves
from classifier.services.inbox.questions import verdicts
from classifier.services.submissions.inbox_questions import InboxQuestions

MESSAGES_PER_READ = 500


@dataclass(frozen=True)
class Difference:
    """The answers that a message lacks, from a change to the examples of `among` messages."""

    submission: Submission
    answers: dict[int, tuple[int, ...]]
    among: int


def differences(
    asked: InboxQuestions, taught: QuerySet[Submission], changed: QuerySet[Example]
) -> Iterator[Difference]:
    """Compare each message with its changed example. A question that the example leaves open is passed by."""
    examples = changed.filter(number__in=taught.values("example_number")).only(
        "number", "label", "answers", "added"
    )
    by_number = {each.number: each for each in examples}
    sizes = Counter(each.added for each in by_number.values())
    questions = [*filter(None, [asked.own]), *asked.others]
    numbers = iter(by_number)
    while some := list(islice(numbers, MESSAGES_PER_READ)):
        messages = list(taught.filter(example_number__in=some).defer("search_text", "answer", "read"))
        stored = asked.verdicts_of([each.pk for each in messages])
        for message in messages:
            example = by_number[message.example_number or 0]
            has = asked.answers_of(message, stored[message.pk])
            given = {question.pk: _keys(example, question, asked) for question in questions}
            lacks = {
                pk: keys
                for pk, keys in given.items()
                if keys is not None and not asked.same(keys, has.get(pk))
            }
            if lacks:
                yield Difference(message, lacks, sizes[example.added])


def follow(asked: InboxQuestions, difference: Difference, *, quietly: bool) -> None:
    """Give the message and its replies those answers, as a person's."""
    submission = difference.submission
    others = dict(difference.answers)
    own = others.pop(asked.own_id or 0, None)
    changes = {} if own is None else moves.reviewed_as(own, asked)
    updates = [verdicts.by_a_person(submission, pk, keys) for pk, keys in others.items()]
    moves.move(submission, leads=bool(changes), updates=updates, quietly=quietly, **changes)


def _keys(example: Example, question: Question, asked: InboxQuestions) -> Keys:
    stored = answers.stored_in(example, question)
    if stored is None:
        return None
    if not question.holds_names:
        return tuple(decode_keys(stored))
    label = asked.book_of(question.pk).named(stored)
    return (label.pk,) if label else None

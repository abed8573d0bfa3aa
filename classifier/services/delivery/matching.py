"""Whether a destination takes a message, and the answers that a delivery remembers."""

from collections.abc import Iterable
from typing import Any

from classifier.models import Delivery, Destination, Submission, Verdict
from classifier.services.submissions.inbox_questions import Answers, InboxQuestions


def fits(destination: Destination, answers: Answers, asked: InboxQuestions) -> bool | None:
    """Whether a destination takes a message with these answers. None if an open question must tell.

    One that names only other questions' labels does not wait for the message to leave Unsure.
    """
    own = answers.get(asked.own_id)
    if own is None and (destination.label_ids is not None or not destination.conditions):
        return False
    if destination.label_ids is not None and not asked.share_a_label(destination.label_ids, own or ()):
        return False
    return asked.meets(destination.conditions, answers)


def to_go_by(submission: Submission, answers: Answers, asked: InboxQuestions) -> Answers:
    """A message that is left for a person, as automatic mail may be, goes nowhere by its other answers."""
    return {} if submission.possible_rule_phrase and asked.own_id not in answers else answers


def remembered(submission: Submission, verdicts: Iterable[Verdict]) -> dict[str, Any]:
    """The fields in which a delivery keeps a message's answers as they stand."""
    others = {
        str(each.question_id): {"keys": each.keys, "decided_by": each.decided_by}
        for each in verdicts
        if each.keys is not None
    }
    return {
        "label_id": submission.sorted_label_id,
        "keys": submission.sorted_keys,
        "answers": others or None,
        "language": submission.language,
        "decided_by": submission.decided_by,
        "rule_phrase": submission.rule_phrase,
    }


def verdicts_in(delivery: Delivery) -> list[Verdict]:
    """Unsaved verdicts for the other answers that a delivery remembers."""
    return [Verdict(question_id=int(pk), **fields) for pk, fields in (delivery.answers or {}).items()]


def answers_in(delivery: Delivery, asked: InboxQuestions) -> Answers:
    """All the answers that a delivery remembers."""
    as_it_stood = Submission(sorted_label_id=delivery.label_id, sorted_keys=delivery.keys)
    return asked.answers_of(as_it_stood, verdicts_in(delivery))

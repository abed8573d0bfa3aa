"""Storing a message's answers to the other questions, and passing them on to its replies."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from classifier.models import Submission, Verdict
from classifier.models.submissions import Keys
from classifier.services.inbox.replies import conversations
from classifier.services.submissions.inbox_questions import encoded

Decider = Submission.Decider


@dataclass(frozen=True)
class Update:
    """The fields for what the model `said`, and for what is `decided`. Only a person overrides a decision."""

    submission_id: int
    question_id: int
    said: Mapping[str, Any] = field(default_factory=dict)
    decided: Mapping[str, Any] = field(default_factory=dict)


def decision(
    keys: Keys, by: str | None, *, rule_phrase: str = "", is_inherited: bool = False
) -> dict[str, Any]:
    """The fields for an answer or, with no keys, for a question that is open."""
    return {
        "keys": encoded(keys),
        "decided_by": None if keys is None else by,
        "rule_phrase": rule_phrase,
        "is_inherited": is_inherited,
    }


def by_a_person(submission: Submission, question_id: int, keys: Keys) -> Update:
    """The update that records a member's answer."""
    return Update(submission.pk, question_id, decided=decision(keys, Decider.PERSON))


def store(updates: Sequence[Update], stored: dict[int, list[Verdict]]) -> None:
    """Write the updates, to the database and to a locked conversation's `stored` verdicts."""
    new = []
    for update in updates:
        its_own = stored[update.submission_id]
        verdict = next((each for each in its_own if each.question_id == update.question_id), None)
        if verdict is None:
            ids = {"submission_id": update.submission_id, "question_id": update.question_id}
            new.append(Verdict(**ids, **update.said, **update.decided))
            its_own.append(new[-1])
        elif verdict.keys is None or update.decided.get("decided_by") == Decider.PERSON:
            _change(verdict, {**update.said, **update.decided})
        else:
            _change(verdict, update.said)
    Verdict.objects.bulk_create(new)


def pass_on(messages: Sequence[Submission], stored: dict[int, list[Verdict]]) -> None:
    """Give each reply of one conversation the answers that it follows, and any other message its own."""
    pairs = [(message, verdict) for message in messages for verdict in stored[message.pk]]
    for message, verdict in pairs:
        if verdict.is_inherited and not message.is_inherited:
            _change(verdict, decision(verdict.sure_keys, Decider.MODEL))
    for message, verdict in pairs:
        if message.is_inherited and _may_follow(verdict):
            source = source_for(message, verdict.question_id, messages, stored)
            if source and (source.keys, source.decided_by, True) != _standing(verdict):
                _change(verdict, decision(source.label_keys, source.decided_by, is_inherited=True))


def source_for(
    reply: Submission, question_id: int, messages: Sequence[Submission], stored: dict[int, list[Verdict]]
) -> Verdict | None:
    """The verdict that a reply takes: a person's, else an earlier rule's, else its leader's."""
    leader = conversations.leader_of(reply, messages)
    verdicts = [
        each for message in messages for each in stored[message.pk] if each.question_id == question_id
    ]
    own = [each for each in reversed(verdicts) if not each.is_inherited and each.submission_id != reply.pk]
    earlier = [each for each in own if each.submission_id < reply.pk or each.submission_id == leader.pk]
    by_people = [each for each in earlier if each.decided_by == Decider.PERSON]
    by_rules = [each for each in earlier if each.decided_by == Decider.RULE]
    leaders = [each for each in own if each.submission_id == leader.pk]
    # The leader may have been deleted, and then the replies keep what they have.
    kept = [each for each in verdicts if each.keys is not None and each.submission_id <= reply.pk]
    kept.reverse()
    return next(iter([*by_people, *by_rules, *leaders, *kept]), None)


def giver(
    shown: Submission,
    leader: Submission,
    question_id: int,
    messages: Sequence[Submission],
    stored: dict[int, list[Verdict]],
) -> Submission:
    """The message whose answer a person confirms or corrects when this one is shown to them."""
    verdict = next((each for each in stored[shown.pk] if each.question_id == question_id), None)
    if verdict and not _may_follow(verdict):
        return shown
    source = source_for(shown, question_id, messages, stored) if shown.is_inherited else None
    if source and not _may_follow(source):
        return next(each for each in messages if each.pk == source.submission_id)
    return leader


def _may_follow(verdict: Verdict) -> bool:
    if verdict.is_inherited:
        return True
    return verdict.decided_by != Decider.PERSON and not verdict.rule_phrase


def _standing(verdict: Verdict) -> tuple[str | None, str | None, bool]:
    return verdict.keys, verdict.decided_by, verdict.is_inherited


def _change(verdict: Verdict, fields: Mapping[str, Any]) -> None:
    for name, value in fields.items():
        setattr(verdict, name, value)
    if fields:
        Verdict.objects.filter(pk=verdict.pk).update(**fields)

"""Who follows whom in a conversation.

A message that was decided for itself leads. The others are `is_inherited`: they have its label and its
`decided_by`, but that is no verdict on their own words, so they teach and measure nothing.
"""

from collections.abc import Sequence
from typing import Any

from classifier.models import Submission
from classifier.models.submissions import Keys
from classifier.services import conversation_entries
from classifier.services.inbox.questions import rulings

Tray = Submission.Tray
Decider = Submission.Decider


def lock(submission: Submission) -> list[Submission]:
    """Lock a message's conversation and give its messages, oldest first, or none if it was deleted."""
    conversation_id: int | None = submission.conversation_id
    while conversation_id is not None:
        conversation_entries.lock([conversation_id])
        messages = list(conversation_entries.messages_in([conversation_id]))
        if submission in messages:
            submission.conversation_id = conversation_id
            for message in messages:
                message.classifier = submission.classifier
            return messages
        # It has been split off or merged since it was read.
        as_stored = Submission.objects.filter(pk=submission.pk)
        conversation_id = as_stored.values_list("conversation", flat=True).first()
    return []


def label_source(messages: Sequence[Submission]) -> Submission | None:
    """Find the message whose label a new reply takes: a person's, else a rule's, else the model's."""
    for decider in (Decider.PERSON, Decider.RULE):
        if decided := [each for each in messages if each.decided_by == decider]:
            return decided[-1]
    return next((each for each in messages if each.decided_by == Decider.MODEL), None)


def leader_of(submission: Submission, messages: Sequence[Submission]) -> Submission:
    """Find the message that this one follows. That is itself if it follows none, or if its leader is gone."""
    if not submission.is_inherited:
        return submission
    alike = [each for each in messages if each.label_keys == submission.label_keys]
    leaders = [each for each in alike if not each.is_inherited]
    reviewed = [each for each in leaders if each.decided_by == Decider.PERSON]
    return (reviewed or leaders or [submission])[0]


def suggestion(submission: Submission, messages: Sequence[Submission]) -> Keys:
    """Give the labels that confirming would: its own, its conversation's, or else the model's best guess."""
    if submission.label_keys is not None:
        return submission.label_keys
    if source := label_source(messages):
        return source.label_keys
    return leader_of(submission, messages).guessed_keys


def following(leader: Submission | None, follower: Submission) -> dict[str, Any]:
    """Give the fields with which a message takes another's label, or its lack of one."""
    is_settled_now = leader is not None and leader.label_keys is not None and follower.tray == Tray.UNSURE
    return {
        "is_inherited": True,
        "tray": Tray.SORTED if is_settled_now else follower.tray,
        "sorted_label_id": leader.sorted_label_id if leader else None,
        "sorted_keys": leader.sorted_keys if leader else None,
        "decided_by": leader.decided_by if leader else None,
        "rule_phrase": "",
        "spot_check": False,
        "familiar": None,
    }


def is_taken_along(other: Submission, leader: Submission, *, left: Keys, was_seen: bool) -> bool:
    """Tell whether a message goes where the leader has gone, which has `left` that label.

    `was_seen` says that a person who moved the leader had the other message in front of them.
    """
    if other.decided_by == Decider.PERSON and not other.is_inherited:
        return False
    if other.tray == Tray.UNSURE and other.waits_for_a_rule:
        return was_seen
    if other.tray == Tray.UNSURE and other.status == Submission.WAITING and rulings.first_match(other):
        return False  # It is still to be sorted, by that rule.
    if leader.decided_by == Decider.PERSON:
        return not other.rule_phrase or other.label_keys == left
    if leader.decided_by == Decider.MODEL:
        return other.decided_by in (None, Decider.MODEL) and not _is_first_mail_yet_to_be_sorted(other)
    return other.decided_by is None and (leader.decided_by is not None or not leader.waits_for_a_rule)


def is_reply(submission: Submission) -> bool:
    """Tell whether a mail's headers name an earlier one."""
    return submission.mail_ids.filter(steps_back__gt=0).exists()


def _is_first_mail_yet_to_be_sorted(message: Submission) -> bool:
    """Its own words will decide the conversation, so it must not take the model's label for a reply."""
    is_waiting = message.tray == Tray.UNSURE and message.status == Submission.WAITING
    return is_waiting and not is_reply(message)

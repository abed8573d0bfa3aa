"""Which message stands for a conversation in the trays, so that listing and counting need only an index."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from django.db.models import QuerySet

from classifier.models import Conversation, Submission

Tray = Submission.Tray
_CONTENTS = ("fields", "extras", "order", "search_text", "answer", "read", "attachments")


def lock(conversation_ids: Collection[int]) -> list[Conversation]:
    """Lock those of the conversations that still exist. Do so before changing any of their messages."""
    rows = Conversation.objects.filter(pk__in=conversation_ids).order_by("pk")
    return list(rows.select_for_update(no_key=True))


def messages_in(conversation_ids: Collection[int]) -> QuerySet[Submission]:
    """Select the conversations' messages, oldest first, without reading their contents."""
    return Submission.objects.filter(conversation__in=conversation_ids).defer(*_CONTENTS).order_by("pk")


def by_conversation(conversation_ids: Collection[int]) -> dict[int, list[Submission]]:
    """Give each conversation's messages, from one query."""
    grouped = defaultdict(list)
    for message in messages_in(conversation_ids):
        grouped[message.conversation_id].append(message)
    return grouped


def entry_among(messages: Sequence[Submission]) -> Submission:
    """Pick the newest message of those that most need a person.

    One that a rule sent elsewhere comes first until it is dealt with, so that no later reply hides it.
    """
    unsure = [each for each in messages if each.tray == Tray.UNSURE]
    if unsure:
        return unsure[-1]
    still_open = [each for each in messages if each.tray == Tray.SORTED]
    if not still_open:
        return messages[-1]
    keys = still_open[-1].label_keys
    sent_elsewhere = [each for each in still_open if each.rule_phrase and each.label_keys != keys]
    return (sent_elsewhere or still_open)[-1]


def mark_entry(messages: Sequence[Submission]) -> None:
    """Store which of a locked conversation's messages is its entry."""
    entry = entry_among(messages)
    for message in messages:
        if message.is_entry != (message is entry):
            message.is_entry = message is entry
            Submission.objects.filter(pk=message.pk).update(is_entry=message.is_entry)


def refresh(conversation_ids: Collection[int]) -> None:
    """Mark the entries of locked conversations that gained or lost messages, and delete the empty ones."""
    grouped = by_conversation(conversation_ids)
    for messages in grouped.values():
        mark_entry(messages)
    if empty := set(conversation_ids) - set(grouped):
        Conversation.objects.filter(pk__in=empty).delete()

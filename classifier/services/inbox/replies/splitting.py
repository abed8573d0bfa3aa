"""Splitting off a reply that is about something new."""

from typing import Any

from django.db import transaction

from classifier.errors import Conflict
from classifier.models import Conversation, Submission
from classifier.services import conversation_entries
from classifier.services.inbox import decisions, moves
from classifier.services.inbox.replies import conversations, mail_threads
from classifier.services.submissions.inbox_questions import InboxQuestions

Tray = Submission.Tray
UNDECIDED = {"label": None, "reviewed_by": None}


@transaction.atomic
def split_off(submission: Submission) -> Submission:
    """Make a reply, with the replies to it, a conversation of its own. Give the reply as it then stands.

    If it only followed the old conversation, it is now sorted by the model's answer to it.
    """
    reply, messages = decisions.locked(submission)
    leaving_ids = mail_threads.with_its_replies(reply)
    if len(leaving_ids) == len(messages):
        raise Conflict("This message already begins its conversation, so nothing was split off.")
    old_id = reply.conversation_id
    reply.conversation = Conversation.objects.create(classifier=reply.classifier, is_split_off=True)
    Submission.objects.filter(pk__in=leaving_ids).update(conversation=reply.conversation)
    if reply.is_inherited:
        leaving = [each for each in messages if each.pk in leaving_ids]
        with moves.routed_together(leaving):
            moves.move_alone(reply, _by_its_own_answer(reply) | UNDECIDED)
            for each in leaving:
                if each.is_inherited and each != reply:
                    moves.move_alone(
                        each, conversations.following(reply, each) | UNDECIDED | {"tray": reply.tray}
                    )
    conversation_entries.refresh([old_id, reply.conversation_id])
    return reply


def _by_its_own_answer(reply: Submission) -> dict[str, Any]:
    is_sure = reply.status == "ok"
    return {
        "is_inherited": False,
        "familiar": (reply.answer or {}).get("familiar"),
        "tray": Tray.SORTED if is_sure else Tray.UNSURE,
        **InboxQuestions(reply.classifier).sorted_fields(reply.guessed_keys if is_sure else None),
        "decided_by": Submission.Decider.MODEL if is_sure else None,
    }

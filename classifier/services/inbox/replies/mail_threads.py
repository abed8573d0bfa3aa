"""Finding a mail's conversation by In-Reply-To and References, in whatever order its mails arrive."""

import re
from collections import defaultdict
from collections.abc import Sequence
from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet

from classifier.mail import Mail
from classifier.models import Classifier, Conversation, Delivery, Inbox, MailId, Submission
from classifier.services import conversation_entries, encryption
from classifier.services.delivery import loops
from classifier.services.inbox import moves
from classifier.services.inbox.replies import conversations

MOST_STEPS_BACK = 50
_DELIVERED_ID = re.compile(f"({loops.KEY_PATTERN})@.+")


def answered_by(mail: Mail) -> list[str]:
    """List the Message-IDs of the mails that this one follows, the nearest first."""
    named = dict.fromkeys([mail.in_reply_to, *reversed(mail.references)])
    ids = [each for each in named if _bare(each) not in ("", _bare(mail.message_id))]
    return ids[:MOST_STEPS_BACK] + ids[MOST_STEPS_BACK:][-1:]  # The last is the first mail's.


def record(submission: Submission, message_id: str, answered: Sequence[str]) -> None:
    """Store the digests of a new mail's own Message-ID, and of those that it answers."""
    MailId.objects.bulk_create(
        MailId(submission=submission, digest=_digest(submission, each), steps_back=steps)
        for steps, each in enumerate([message_id, *answered])
        if _bare(each)
    )
    _record_deliveries(submission, answered)


def join(submission: Submission) -> None:
    """Put an unsorted mail that is by itself into its conversation. Call this in a transaction.

    It may be the missing link between several, which then become one.
    """
    ids = list(submission.mail_ids.order_by("steps_back"))
    if not ids:
        return
    # Mails of one inbox take turns, so that of two which arrive together the second sees the first.
    list(Inbox.objects.filter(classifier=submission.classifier_id).select_for_update(no_key=True))
    candidates = _related_conversations(submission, ids)
    existing = {each.pk: each for each in conversation_entries.lock(candidates)}
    related = [existing[pk] for pk in candidates if pk in existing]
    if not related:
        return
    home = related[0]
    if not home.is_split_off:
        home = _merge([each for each in related if not each.is_split_off], submission.classifier)
    alone = submission.conversation_id
    submission.conversation = home
    submission.is_inherited = True
    submission.save(update_fields=["conversation", "is_inherited"])
    conversation_entries.refresh([alone, home.pk])


def first_mail_first(messages: QuerySet[Submission]) -> QuerySet[Submission]:
    """Order messages as they arrived, except that a first mail which came late precedes the replies."""
    answers_another = Exists(MailId.objects.filter(submission=OuterRef("pk"), steps_back__gt=0))
    return messages.order_by(answers_another, "pk")


def with_its_replies(submission: Submission) -> set[int]:
    """Give the ids of a message and of those in its conversation that descend from it."""
    own = defaultdict(list)
    answering = defaultdict(set)
    ids = MailId.objects.filter(submission__conversation=submission.conversation_id)
    for pk, digest, steps_back in ids.values_list("submission", "digest", "steps_back"):
        if steps_back:
            answering[digest].add(pk)
        else:
            own[pk].append(digest)
    found: set[int] = set()
    latest = {submission.pk}
    while latest:
        found |= latest
        latest = {reply for pk in latest for digest in own[pk] for reply in answering[digest]} - found
    return found


def _related_conversations(submission: Submission, ids: Sequence[MailId]) -> list[int]:
    """List the conversations that the mail belongs with, the closest first."""
    others = MailId.objects.exclude(submission=submission).exclude(submission__tray=Submission.Tray.SET_ASIDE)
    owners = _newest_conversations(others.filter(digest__in=[each.digest for each in ids], steps_back=0))
    answered = [each.digest for each in ids if each.steps_back]
    related = [owners[digest] for digest in answered if digest in owners][:1]

    # A mail that is not here links only one sender's replies: it may be a circular that thousands answer.
    missing = [digest for digest in answered if digest not in owners]
    if missing and submission.sender:
        answers = others.filter(digest__in=missing, submission__sender__iexact=submission.sender)
        siblings = _newest_conversations(answers)
        related += [siblings[digest] for digest in missing if digest in siblings]

    # Some programs give every mail the same Message-ID. The replies so far are then to an earlier one.
    own = [each.digest for each in ids if not each.steps_back and each.digest not in owners]
    early_replies = others.filter(digest__in=own, submission__conversation__is_split_off=False)
    related += early_replies.order_by("pk").values_list("submission__conversation", flat=True)
    return list(dict.fromkeys(related))


def _newest_conversations(ids: QuerySet[MailId]) -> dict[UUID, int]:
    return dict(ids.order_by("submission").values_list("digest", "submission__conversation"))


def _merge(locked: Sequence[Conversation], classifier: Classifier) -> Conversation:
    """Move every message into the oldest conversation, under the label that counts most."""
    oldest = min(locked, key=lambda each: each.pk)
    if len(locked) == 1:
        return oldest
    Submission.objects.filter(conversation__in=locked).update(conversation=oldest)
    Conversation.objects.filter(pk__in=[each.pk for each in locked if each != oldest]).delete()
    messages = list(first_mail_first(conversation_entries.messages_in([oldest.pk])))
    source = conversations.label_source(messages) or messages[0]
    for message in messages:
        message.classifier = classifier
    with moves.routed_together(messages):
        moves.take_along(conversations.leader_of(source, messages), messages)
    return oldest


def _record_deliveries(reply: Submission, answered: Sequence[str]) -> None:
    """A mail that we delivered stands for its message, so its Message-ID becomes one of that message's."""
    by_key = {found[1]: each for each in answered if (found := _DELIVERED_ID.fullmatch(_bare(each)))}
    delivered = Delivery.objects.filter(key__in=by_key).values_list(
        "key", "submission", "submission__classifier"
    )
    for key, submission_id, classifier_id in delivered:
        known = {"submission_id": submission_id, "digest": _digest(reply, by_key[key]), "steps_back": 0}
        if classifier_id == reply.classifier_id and not MailId.objects.filter(**known).exists():
            MailId.objects.create(**known)


def _digest(submission: Submission, message_id: str) -> UUID:
    whole = encryption.digest(f"mail id {submission.classifier_id} {_bare(message_id)}")
    return UUID(whole[:32])


def _bare(message_id: str) -> str:
    """Some programs drop the angle brackets, or change the domain's case."""
    local, at, domain = message_id.strip("<> \t").partition("@")
    return f"{local}{at}{domain.lower()}".encode(errors="replace").decode()

"""Sorting a message: by the first rule that matches, else with its conversation, else by the model."""

import logging
import time
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import F, Max, Q
from django.utils import timezone

from classifier.models import Inbox, Stage, Submission
from classifier.services.inbox import claims, inboxes, moves, rules
from classifier.services.inbox.replies import conversations
from classifier.services.serving import batch_answers, live_models
from classifier.services.serving.live_models import Live
from classifier.services.submissions import contents, random_checks

WITH_A_LEADER = ("ok", "unsure")
MOST_AT_ONCE = 500
SECONDS_FOR_EACH_INBOX = 2
BETWEEN_RESCUES = timedelta(days=1)

log = logging.getLogger(__name__)


def try_to_sort(submission: Submission) -> None:
    """Sort a stored message. Whatever goes wrong, it stays as it was, and `sort_waiting` tries again."""
    try:
        if submission.tray == Submission.Tray.SET_ASIDE:
            _rescue(submission)
        elif submission.is_inherited:
            _sort_with_its_conversation(submission)
        else:
            _sort_by_itself(submission)
    except Exception as error:
        log.error("Submission %s could not be sorted yet: %s", submission.pk, type(error).__name__)


def sort_waiting() -> None:
    """Sort the messages that have had no answer, and the unsure ones of a model with a new live version."""
    can_answer = Q(classifier__live__stage=Stage.READY, classifier__live__pruned=False)
    waiting = Submission.objects.filter(can_answer, status=Submission.WAITING)
    # Each model has its own turn, so that one which keeps failing holds up no other.
    for classifier_id in set(waiting.values_list("classifier", flat=True)):
        newest_first = waiting.filter(classifier=classifier_id).order_by("-pk")
        for submission in newest_first.prefetch_related("classifier__dataset")[:MOST_AT_ONCE]:
            try_to_sort(submission)

    behind = ~Q(sorted_by=F("classifier__live")) | Q(sorted_by=None) | Q(sort_again_below__gt=0)
    for inbox in Inbox.objects.filter(behind, can_answer):
        if inbox.sorted_by_id != inbox.classifier.live_id:
            _begin_sorting_again(inbox)
        _sort_some_again(inbox)


def _sort_by_itself(submission: Submission) -> None:
    answered = _ask_the_model(submission)
    decided = _decide(submission, answered) if submission.tray == Submission.Tray.UNSURE else {}
    if answered or decided:
        moves.move(submission, leads="decided_by" in decided, **(answered | decided))


def _sort_with_its_conversation(submission: Submission) -> None:
    """The model's answer is stored, for the API and in case it is split off, but does not decide."""
    unsorted = submission.conversation.messages.filter(is_inherited=False, status=Submission.WAITING)
    for leader in unsorted.filter(tray=Submission.Tray.UNSURE):  # It arrived at the same moment.
        leader.classifier = submission.classifier
        _sort_by_itself(leader)
    answered = _ask_the_model(submission)
    decided = _decide(submission, answered)
    with transaction.atomic():
        messages = conversations.lock(submission)
        if not any(each == submission and each.is_inherited for each in messages):
            return  # It has been deleted or split off.
        submission.refresh_from_db(fields=[*moves.STANDING, "settled"])
        if submission.tray != Submission.Tray.UNSURE:
            answered["familiar"] = None
            moves.move(submission, **answered)
        elif _stands_alone(submission, decided, messages):
            moves.move(submission, leads=True, is_inherited=False, **(answered | decided))
        else:
            source = conversations.label_source(messages)
            moves.move(submission, **(answered | conversations.following(source, submission)))


def _stands_alone(submission: Submission, decided: dict[str, Any], messages: list[Submission]) -> bool:
    """A rule applies to any mail. A first mail that comes late leads, if only the model has had a say."""
    if "rule_phrase" in decided or "possible_rule_phrase" in decided:
        return True
    if conversations.is_reply(submission):
        return False
    source = conversations.label_source(messages)
    if source is None:
        return True
    is_untouched = source.decided_by == Submission.Decider.MODEL and source.tray == Submission.Tray.SORTED
    return is_untouched and "decided_by" in decided


def _ask_the_model(submission: Submission) -> dict[str, Any]:
    """The fields that record the live version's answer. There are none if it cannot give one."""
    if submission.classifier.live_id is None:
        return {}
    try:
        return _answer_fields(submission)
    except Exception as error:
        log.error("Submission %s could not be classified yet: %s", submission.pk, type(error).__name__)
        return {}


def _answer_fields(submission: Submission) -> dict[str, Any]:
    model = live_models.live_model(submission.classifier)
    version = model.version
    cells = contents.cells_for_model(submission, version.model)
    cuts = contents.cuts(version.model, cells)
    [answer] = batch_answers.answer_together(model, [cells])
    del answer["model"]  # which may be renamed
    is_in_doubt = answer["status"] == "ok" and _guesses_matter(submission, model, answer["label"])
    if is_in_doubt or (answer["status"] == "ok" and inboxes.is_on_hold(submission.classifier)):
        answer["status"] = "unsure"
    leader = answer["label"] if answer["status"] in WITH_A_LEADER else None
    return {
        "version": version,
        "answer": answer,
        "read": "\n\n".join(cut.message for cut in cuts.values() if cut.message),
        "cut_in_doubt": is_in_doubt,
        "status": answer["status"],
        "familiar": answer.get("familiar"),
        "predicted": leader,
        "predicted_label_id": version.label_id(leader) if leader else None,
        "probability": answer["probabilities"].get(leader),
    }


def _guesses_matter(submission: Submission, model: Live, label: str) -> bool:
    """Whether the model would give another label with the words that were cut on a guess."""
    cells = list(contents.cells_of(submission, model.columns))
    cuts = contents.cuts(model.version.model, cells)
    if not any(cut.guesses for cut in cuts.values()):
        return False
    for column, cut in cuts.items():
        words = " ".join([cut.message, *cut.guesses]).split()
        cells[column] = " ".join(words)[: contents.MOST_READ]  # No line is cut from a text of one line.
    [fuller] = batch_answers.answer_together(model, [cells])
    return fuller["label"] != label


def _decide(submission: Submission, answered: dict[str, Any]) -> dict[str, Any]:
    """The fields that take a message out of Unsure, or that say why a rule keeps it there."""
    if submission.possible_rule_phrase:
        return _for_a_person(submission.possible_rule_phrase, answered)
    if match := rules.first_match(submission):
        if not match.is_certain:
            return _for_a_person(match.phrase, answered)
        return {
            "tray": Submission.Tray.SORTED,
            "sorted_label_id": match.rule.label_id,
            "decided_by": Submission.Decider.RULE,
            "rule_phrase": match.phrase,
            "spot_check": False,
        }
    if not answered:
        return {}
    drawn = {"spot_check": random_checks.is_drawn(submission)}
    if answered["status"] == "ok":
        return drawn | {
            "tray": Submission.Tray.SORTED,
            "sorted_label_id": answered["predicted_label_id"],
            "decided_by": Submission.Decider.MODEL,
        }
    return drawn


def _for_a_person(phrase: str, answered: dict[str, Any]) -> dict[str, Any]:
    """The fields that keep a message in Unsure however sure the model is, because a rule may apply."""
    fields: dict[str, Any] = {"possible_rule_phrase": phrase}
    if answered.get("status") == "ok":
        fields |= {"status": "unsure", "answer": answered["answer"] | {"status": "unsure"}}
    return fields


def _rescue(submission: Submission) -> None:
    """Move automatic mail that holds a rule's phrase to Unsure. A robot's post to a form stays set aside.

    Only a sender's first of the day is delivered, because each delivery may draw another automatic reply.
    """
    match = None if submission.source == Submission.Source.FORM else rules.first_match(submission)
    if match is None:
        return
    recent = submission.classifier.submissions.filter(created__gte=timezone.now() - BETWEEN_RESCUES)
    is_repeat = recent.filter(sender=submission.sender, possible_rule_phrase__isnull=False).exists()
    changes: dict[str, Any] = {"tray": Submission.Tray.UNSURE, "status": Submission.WAITING}
    # A message is delivered to Unsure when it stops waiting for its answer, so one that never waits is not.
    answered = _ask_the_model(submission) if is_repeat else {}
    if (
        moves.move(submission, **(changes | answered | _for_a_person(match.phrase, answered)))
        and not is_repeat
    ):
        try_to_sort(submission)


def _begin_sorting_again(inbox: Inbox) -> None:
    classifier = inbox.classifier
    if inbox.on_hold:
        inboxes.try_the_dial(classifier)
    newest = classifier.submissions.aggregate(newest=Max("pk", default=0))["newest"]
    inbox.sorted_by_id = classifier.live_id
    inbox.sort_again_below = newest + 1
    inbox.save(update_fields=["sorted_by", "sort_again_below"])


def _sort_some_again(inbox: Inbox) -> None:
    """Work down the Unsure tray for a moment, leaving alone the messages that people have open."""
    unsure = inbox.classifier.submissions.filter(tray=Submission.Tray.UNSURE, pk__lt=inbox.sort_again_below)
    newest_first = unsure.filter(claims.is_free(), is_inherited=False).order_by("-pk")
    deadline = time.monotonic() + SECONDS_FOR_EACH_INBOX
    reached = inbox.sort_again_below
    while reached and time.monotonic() < deadline:
        submission = newest_first.filter(pk__lt=reached).first()
        if submission:
            try_to_sort(submission)
        reached = submission.pk if submission else 0
    Inbox.objects.filter(pk=inbox.pk, sorted_by=inbox.sorted_by_id).update(sort_again_below=reached)

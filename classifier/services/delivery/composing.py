"""Putting together what a delivery says, from its message and its verdict."""

import copy
from functools import partial
from typing import Any

from django.conf import settings
from django.urls import reverse
from django.utils.text import Truncator

from classifier.bayes.explain import meaning_term
from classifier.errors import Refusal
from classifier.mail import evidence
from classifier.models import Delivery, Destination, Submission
from classifier.services import originals
from classifier.services.data import label_book
from classifier.services.delivery import destinations
from classifier.services.delivery.notices import Notice
from classifier.services.serving import classifying, live_models
from classifier.services.submissions import contents, phrase_search, submission_json

TEST_TEXT = "This is a test. Messages for this destination will arrive like this one."
# Anything surer would round to 100%.
SUREST_SHOWN = 0.99
# Enough of a withdrawn message to know it by.
REMINDER_CHARACTERS = 120
MOST_THREADED = 20


def compose(delivery: Delivery) -> Notice:
    """Put together what this delivery says."""
    destination = delivery.destination
    site = settings.PUBLIC_URL or destination.site
    if delivery.event == Delivery.Event.WITHDRAWN and delivery.submission:
        return _withdrawal(delivery, delivery.submission, site)
    submission = _as_it_stood(delivery)
    data = submission_json.describe(submission, site)
    data["reasons"] = _reasons(submission)
    tray = data["label"] or "Unsure"
    if delivery.event == Delivery.Event.TEST:
        data["url"] = site + reverse("inbox", args=[destination.classifier_id])
        tray = "Test"
    return Notice(
        key=delivery.key,
        event=delivery.event,
        time=delivery.created,
        tray=tray,
        verdict=_verdict(delivery, submission, tray),
        why=_why(submission, data["reasons"]),
        subject=_subject(submission),
        values=contents.as_written(submission),
        reply_to=submission.sender,
        link=data["url"],
        data=data,
        short_verdict=_short_verdict(delivery, tray),
        attachments=_download_links(submission, site),
        **_for_threading(delivery, submission),
    )


def _withdrawal(delivery: Delivery, submission: Submission, site: str) -> Notice:
    """A notice to stand down. It has no text to act on, and a reply to it does not reach the sender."""
    classifier = delivery.destination.classifier
    book = label_book.read(classifier)
    was = book.name(delivery.label_id)
    label = book.name(submission.sorted_label_id)
    now = label or "Unsure"  # A reply that was split off may have no label.
    subject = Truncator(_subject(submission)).chars(REMINDER_CHARACTERS)
    reminders = {"From": submission.sender, "About": subject}
    link = site + submission.get_absolute_url()
    return Notice(
        key=delivery.key,
        event=delivery.event,
        time=delivery.created,
        tray=was or "",
        verdict=f"Do not answer this: it has moved from {was} to {now}, in the inbox of “{classifier}”.",
        why="",
        subject=_subject(submission),
        values=[(name, text) for name, text in reminders.items() if text],
        reply_to="",
        link=link,
        data={
            "id": submission.pk,
            "external_id": submission.external_id,
            "moved_from": was,
            "moved_to": label,
            "url": link,
        },
        short_verdict=f"Do not answer this: it has moved from {was} to {now}. Open it:",
        **_for_threading(delivery, submission),
    )


def _subject(submission: Submission) -> str:
    return evidence.as_written(submission.subject or submission.summary)


def _short_verdict(delivery: Delivery, label: str) -> str:
    """It names no model, probability, rule or reason."""
    match delivery.event:
        case Delivery.Event.TEST:
            return "A test. Open the inbox:"
        case Delivery.Event.UNSURE:
            return "Not sorted yet. Sort it:"
        case Delivery.Event.CORRECTED:
            return f"Now sorted as {label}. Correct it:"
    return f"Sorted as {label}. Correct it:"


def _download_links(submission: Submission, site: str) -> list[tuple[str, str]]:
    ids = [submission.classifier_id, submission.pk]
    files = enumerate(submission.attachments or ())
    return [(file["name"], site + reverse("submission_attachment", args=[*ids, n])) for n, file in files]


def _for_threading(delivery: Delivery, submission: Submission) -> dict[str, Any]:
    """The fields of a notice from which a mail is rebuilt, and put in its thread."""
    if delivery.destination.kind != Destination.Kind.MAIL or delivery.submission is None:
        return {}
    messages = Submission.objects.filter(conversation=submission.conversation_id, pk__lt=submission.pk)
    earlier = list(messages.order_by("-pk").values_list("pk", flat=True)[:MOST_THREADED])
    return {
        "is_a_mail": submission.source != Submission.Source.FORM,
        "read_original": partial(originals.read, submission),
        "keys_of_message": [
            each.key for each in destinations.arrivals(delivery.destination, [submission.pk])
        ],
        "keys_of_conversation": [each.key for each in destinations.arrivals(delivery.destination, earlier)],
    }


def _as_it_stood(delivery: Delivery) -> Submission:
    classifier = delivery.destination.classifier
    if delivery.submission is None:
        return Submission(
            pk=0,
            conversation_id=0,
            classifier=classifier,
            fields={"text": TEST_TEXT},
            created=delivery.created,
        )
    submission = copy.copy(delivery.submission)
    submission.classifier = classifier
    submission.sorted_label_id = delivery.label_id
    submission.decided_by = delivery.decided_by
    submission.rule_phrase = delivery.rule_phrase
    return submission


def _reasons(submission: Submission) -> list[str]:
    """Name the rule's phrase, or what most moved the model. A person or a pruned version gives none."""
    if submission.is_inherited:
        return []
    if submission.decided_by == Submission.Decider.RULE:
        return [submission.rule_phrase]
    if submission.decided_by == Submission.Decider.PERSON or submission.version is None:
        return []
    try:
        model = live_models.numbered(submission.classifier, submission.version.number or 0)
        if model is None:
            return []
        calculation = classifying.ask(model, contents.cells_for_model(submission, model.version.model))
    except Refusal:
        return []
    return [reason.name for reason in calculation.reasons()]


def _verdict(delivery: Delivery, submission: Submission, label: str) -> str:
    model = f"“{submission.classifier}”"
    if delivery.event == Delivery.Event.TEST:
        return f"A test from the model {model}."
    if submission.is_inherited and submission.decided_by:
        return f"This went to {label} with its conversation, in the inbox of {model}."
    if delivery.event == Delivery.Event.CORRECTED and submission.decided_by == Submission.Decider.PERSON:
        return f"A person corrected this to {label}, in the inbox of {model}."
    match submission.decided_by:
        case Submission.Decider.PERSON:
            return f"A person sorted this as {label}, in the inbox of {model}."
        case Submission.Decider.RULE:
            return f"A rule sorted this as {label}, in the inbox of {model}."
        case Submission.Decider.MODEL:
            return f"The model {model} sorted this as {label} ({_chance(submission)})."
    if submission.possible_rule_phrase:
        return f"A rule may apply to this, so it waits for a person in the inbox of {model}."
    if submission.cut_in_doubt:
        return f"Its label depends on which words are the sender's, so it waits in the inbox of {model}."
    if submission.is_inherited:
        return f"This waits for a person with its conversation, in the inbox of {model}."
    unsure = f"The model {model} is unsure of this."
    if submission.predicted:
        return f"{unsure} It leans to {submission.predicted} ({_chance(submission)})."
    return unsure


def _chance(submission: Submission) -> str:
    probability = submission.probability or 0.0
    if probability > SUREST_SHOWN:
        return f"over {SUREST_SHOWN:.0%}"
    return f"{probability:.0%}"


def _why(submission: Submission, reasons: list[str]) -> str:
    if submission.is_inherited:
        return ""
    quoted = ", ".join(f"“{reason}”" for reason in reasons)
    if submission.decided_by == Submission.Decider.RULE:
        return _contains(submission, submission.rule_phrase)
    if submission.decided_by is None and submission.possible_rule_phrase:
        found = _contains(submission, submission.possible_rule_phrase)
        return f"{found} That is a rule's phrase, in words that may not be a customer's."
    if reasons == [meaning_term.NAME]:
        return "What counted most: its meaning."
    return f"What counted most: {quoted}." if reasons else ""


def _contains(submission: Submission, phrase: str) -> str:
    field = phrase_search.field_with(submission, phrase)
    return f"It contains “{phrase}”, in {field}." if field else f"It contains “{phrase}”."

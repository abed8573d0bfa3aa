"""Working out a message's open answers from the models and the rules together. Nothing is stored here."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from classifier.models import Question, Submission, Verdict
from classifier.models.submissions import Keys
from classifier.services import conversation_entries
from classifier.services.data.questions import questions
from classifier.services.inbox.questions import model_answers, rulings, verdicts
from classifier.services.inbox.questions.rulings import Ruling
from classifier.services.inbox.replies import conversations
from classifier.services.submissions.inbox_questions import InboxQuestions, encoded

Decider = Submission.Decider


@dataclass(frozen=True)
class Weighed:
    """What the rules make of the inbox's own question, and the updates for the others."""

    own_ruling: Ruling | None = None
    updates: list[verdicts.Update] = field(default_factory=list)


def weigh(
    submission: Submission, asked: InboxQuestions, own_proposal: Keys, *, may_ask: bool = True
) -> Weighed:
    """`own_proposal` is the inbox's model's answer, if it is sure. Without `may_ask`, no model is asked."""
    proposed: dict[int | None, Keys] = {asked.own_id: own_proposal}
    if asked.is_simple:
        if submission.possible_rule_phrase or submission.tray != Submission.Tray.UNSURE:
            return Weighed()
        return Weighed(_rulings(submission, asked, [], proposed).get(asked.own_id))

    stored = asked.verdicts_of([submission.pk])[submission.pk]
    known = {each.question_id: each for each in stored}
    # A removed question gets a verdict that waits, in case the removal is undone.
    every = {pk: known.get(pk, Verdict()) for pk in asked.by_key if pk != asked.own_id}
    said = {each.pk: _ask(submission, each, every[each.pk]) for each in asked.others if may_ask}
    for pk, fields in said.items():
        for name, value in fields.items():
            setattr(every[pk], name, value)
    proposed |= {each.pk: every[each.pk].sure_keys for each in asked.others}
    if submission.is_inherited:
        proposed = _of_its_conversation(submission, asked)

    ruled = _rulings(submission, asked, stored, proposed)
    updates = []
    for pk, verdict in every.items():
        is_open = verdict.keys is None and not asked.by_key[pk].is_removed
        decided = _decide(submission, verdict, ruled.get(pk)) if is_open else {}
        if decided or said.get(pk) or pk not in known:
            updates.append(verdicts.Update(submission.pk, pk, said.get(pk, {}), decided))
    return Weighed(ruled.get(asked.own_id), updates)


def _ask(submission: Submission, question: Question, verdict: Verdict) -> dict[str, Any]:
    """The fields for the main model's answer, unless the verdict is decided and has had one."""
    if verdict.keys is not None and verdict.status != Submission.WAITING:
        return {}
    answer = model_answers.ask(questions.main_model(question), submission)
    if answer is None:
        return {}
    return {
        "version": answer.version,
        "answer": answer.json,
        "status": answer.json["status"],
        "predicted_keys": encoded(answer.keys),
    }


def _of_its_conversation(reply: Submission, asked: InboxQuestions) -> dict[int | None, Keys]:
    messages = list(conversation_entries.messages_in([reply.conversation_id]))
    stored = asked.verdicts_of([each.pk for each in messages])
    source = conversations.label_source(messages)
    answers: dict[int | None, Keys] = {asked.own_id: source.label_keys if source else None}
    for question in asked.others:
        verdict = verdicts.source_for(reply, question.pk, messages, stored)
        answers[question.pk] = verdict.label_keys if verdict else None
    return answers


def _rulings(
    submission: Submission, asked: InboxQuestions, stored: list[Verdict], proposed: Mapping[int | None, Keys]
) -> dict[int | None, Ruling]:
    given = {pk: keys for pk, keys in proposed.items() if keys is not None}
    return rulings.of_message(submission, asked, settled=asked.answers_of(submission, stored), proposed=given)


def _decide(submission: Submission, verdict: Verdict, ruling: Ruling | None) -> dict[str, Any]:
    if ruling:
        return verdicts.decision(ruling.keys, Decider.RULE, rule_phrase=ruling.phrase)
    if submission.is_inherited:
        return verdicts.decision(None, None, is_inherited=True)
    return verdicts.decision(verdict.sure_keys, Decider.MODEL)

"""Rules, which come before the model: a message that contains one of a rule's phrases gets its label."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction
from django.db.models import QuerySet

from classifier.errors import Refusal
from classifier.models import Classifier, Inbox, Question, Rule, Submission, User
from classifier.models.submissions import FIELD_LENGTH, PHRASE_LENGTH
from classifier.services import cleaning
from classifier.services.cells import BadField
from classifier.services.classifiers import versions
from classifier.services.data import labels
from classifier.services.inbox.questions import rulings
from classifier.services.submissions import conditions, contents, message_languages, phrase_search
from classifier.services.submissions.conditions import Conditions
from classifier.services.submissions.inbox_questions import InboxQuestions

MOST_RULES = 100
MOST_PHRASES = 50
PREVIEWED = 2_000
SHOWN_IN_A_PREVIEW = 10


@dataclass(frozen=True)
class Scope:
    """The `field` that a rule looks at, the `question` that it answers, and the labels that it `requires`.

    With `languages`, it takes only messages in one of them.
    """

    field: str = ""
    question: Question | None = None
    requires: Conditions | None = None
    languages: Sequence[str] = ()


EVERYWHERE = Scope()


@dataclass(frozen=True)
class Preview:
    """What a rule would have done with the newest `searched` messages."""

    searched: int
    matched: int
    taken_earlier: int
    moved: int
    newest: QuerySet[Submission]


@transaction.atomic
def add(
    classifier: Classifier,
    phrases: Sequence[str],
    label: str,
    scope: Scope = EVERYWHERE,
    *,
    user: User | None,
) -> Rule:
    """Add a rule after the others, making its label if need be. An identical rule is given back instead."""
    new = Rule(classifier=classifier, created_by=user)
    _set_terms(new, phrases, scope)
    new.label_id = _declare(new, label)
    versions.lock(classifier)
    asked = InboxQuestions(classifier)

    def terms(rule: Rule) -> tuple[object, ...]:
        needs = asked.labels(rule.conditions), rule.languages
        return rule.phrases, rule.field, asked.book.current(rule.label_id), needs

    existing = list(classifier.rules.all())
    if identical := [rule for rule in existing if terms(rule) == terms(new)]:
        return identical[0]
    if len(existing) >= MOST_RULES:
        raise Refusal(f"A model can have at most {MOST_RULES} rules.")
    new.position = max((rule.position for rule in existing), default=0) + 1
    new.save()
    return new


@transaction.atomic
def edit(rule: Rule, phrases: Sequence[str], label: str, scope: Scope = EVERYWHERE) -> None:
    """Change a rule. The messages that it has sorted stay where they are."""
    _set_terms(rule, phrases, scope)
    rule.label_id = _declare(rule, label)
    changed = ("phrases", "field", "question_id", "conditions", "languages", "label_id")
    if not Rule.objects.filter(pk=rule.pk).update(**{name: getattr(rule, name) for name in changed}):
        raise Refusal("That rule has been deleted.")
    _sort_unsure_again(rule)


@transaction.atomic
def move(rule: Rule, position: int) -> None:
    """Put a rule at a place in the order, counting from 1."""
    versions.lock(rule.classifier)
    ordered = list(rule.classifier.rules.exclude(pk=rule.pk))
    ordered.insert(max(position - 1, 0), rule)
    for number, each in enumerate(ordered, start=1):
        each.position = number
    Rule.objects.bulk_update(ordered, ["position"])


def delete(rule: Rule) -> None:
    """Delete a rule. The messages that it has sorted stay where they are, with their reason."""
    rule.delete()
    _sort_unsure_again(rule)


def _sort_unsure_again(rule: Rule) -> None:
    """Messages may have been waiting for an answer that only this rule needed."""
    if not InboxQuestions(rule.classifier).is_simple:
        Inbox.objects.filter(classifier=rule.classifier).update(sorted_by=None, progress=None)


def preview(
    classifier: Classifier,
    phrases: Sequence[str],
    label: str,
    rule: Rule | None = None,
    scope: Scope = EVERYWHERE,
) -> Preview:
    """Try a rule on past messages, as a new last one or in place of `rule`. Nothing is changed."""
    tried = Rule(classifier=classifier)
    _set_terms(tried, phrases, scope)
    asked = InboxQuestions(classifier)
    question_id = tried.question_id or asked.own_id
    wanted = asked.book_of(question_id).find(label)
    rivals = classifier.rules.filter(question=tried.question_id)
    earlier = list(rivals.filter(position__lt=rule.position) if rule else rivals)
    if tried.question.several if tried.question else asked.several:
        earlier = []

    recent = classifier.submissions.exclude(tray=Submission.Tray.SET_ASIDE).order_by("-pk")[:PREVIEWED]
    verdicts = asked.verdicts_of([] if asked.is_simple else list(recent.values_list("pk", flat=True)))
    searched = taken_earlier = moved = 0
    matched = []
    for submission in recent.defer("search_text", "answer", "read").iterator(100):
        searched += 1
        passages = phrase_search.own_words(submission)
        answers = asked.answers_of(submission, verdicts[submission.pk])
        applying = (
            asked.meets(each.conditions, answers) and rulings.phrase_in(submission, passages, each)
            for each in [tried, *earlier]
        )
        if not next(applying):
            continue
        matched.append(submission.pk)
        if any(applying):
            taken_earlier += 1
        elif wanted not in asked.labels(answers.get(question_id)):
            moved += 1
    newest = classifier.submissions.filter(pk__in=matched[:SHOWN_IN_A_PREVIEW]).order_by("-pk")
    return Preview(searched, len(matched), taken_earlier, moved, newest)


def _set_terms(rule: Rule, phrases: Sequence[str], scope: Scope) -> None:
    """A rule that requires other labels or a language, and names no field, needs no phrase."""
    asked = InboxQuestions(rule.classifier)
    is_own = scope.question is None or scope.question.pk == asked.own_id
    rule.question = None if is_own else scope.question
    for question, names in (scope.requires or {}).items():
        if names and question.pk == (rule.question_id or asked.own_id):
            raise BadField(
                "questions", f"A rule that answers “{question}” cannot also require a label of it."
            )
    rule.conditions = conditions.to_store(asked, scope.requires or {}, rule.conditions)
    rule.field = " ".join(cleaning.storable(scope.field).split())
    if len(rule.field) > FIELD_LENGTH:
        raise BadField("field", f"A field's name can have at most {FIELD_LENGTH} characters.")
    rule.languages = message_languages.to_store(scope.languages)
    may_lack_phrases = (rule.conditions or rule.languages) and not rule.field
    rule.phrases = (
        [] if may_lack_phrases and not any(each.strip() for each in phrases) else clean_phrases(phrases)
    )


def clean_phrases(typed: Sequence[str]) -> list[str]:
    """The phrases without blanks, repeats or stray spaces. Refuses none, too many, or one too long."""
    phrases: dict[str, str] = {}
    for each in typed:
        phrase = " ".join(cleaning.storable(each).split())
        if len(phrase) > PHRASE_LENGTH:
            raise BadField("contains", f"A phrase can have at most {PHRASE_LENGTH} characters.")
        if evened := contents.even_out(phrase):
            phrases.setdefault(evened, phrase)
    if not phrases:
        raise BadField("contains", "A rule needs at least one word or phrase.")
    if len(phrases) > MOST_PHRASES:
        raise BadField("contains", f"A rule can have at most {MOST_PHRASES} phrases.")
    return list(phrases.values())


def _declare(rule: Rule, label: str) -> int:
    try:
        return labels.obtain(rule.question or rule.classifier, label, declare=True).pk
    except Refusal as refusal:
        raise BadField("label", str(refusal)) from None

"""Rules, which come before the model: a message that contains one of a rule's phrases gets its label."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction
from django.db.models import QuerySet

from classifier.errors import Refusal
from classifier.models import Classifier, Rule, Submission, User
from classifier.models.quick_reads import rows_of
from classifier.models.submissions import PHRASE_LENGTH
from classifier.services import cleaning
from classifier.services.cells import BadField
from classifier.services.classifiers import versions
from classifier.services.data import label_book, labels
from classifier.services.submissions import contents, phrase_search

MOST_RULES = 100
MOST_PHRASES = 50
PREVIEWED = 2_000
SHOWN_IN_A_PREVIEW = 10


@dataclass(frozen=True)
class Match:
    """A match is not certain if the words may be somebody else's, as in a signature or an earlier mail."""

    rule: Rule
    phrase: str
    is_certain: bool


@dataclass(frozen=True)
class Preview:
    """What a rule would have done with the newest `searched` messages."""

    searched: int
    matched: int
    taken_earlier: int
    moved: int
    newest: QuerySet[Submission]


def first_match(submission: Submission) -> Match | None:
    """The first of its model's rules that matches the sender's own words or, failing that, the rest."""
    in_order = rows_of(Rule, submission.classifier_id, order="position, id")
    if not in_order:
        return None
    for read, is_certain in ((phrase_search.own_words, True), (phrase_search.other_words, False)):
        passages = read(submission)
        for rule in in_order:
            if found := phrase_search.find(passages, rule.phrases):
                return Match(rule, found.phrase, is_certain)
    return None


@transaction.atomic
def add(classifier: Classifier, phrases: Sequence[str], label: str, *, user: User | None) -> Rule:
    """Add a rule after the others, making its label if need be. An identical rule is given back instead."""
    phrases = clean_phrases(phrases)
    label_id = _declare(classifier, label)
    versions.lock(classifier)
    book = label_book.read(classifier)
    existing = list(classifier.rules.all())
    for rule in existing:
        if rule.phrases == phrases and book.same(rule.label_id, label_id):
            return rule
    if len(existing) >= MOST_RULES:
        raise Refusal(f"A model can have at most {MOST_RULES} rules.")
    position = max((rule.position for rule in existing), default=0) + 1
    return classifier.rules.create(position=position, phrases=phrases, label_id=label_id, created_by=user)


@transaction.atomic
def edit(rule: Rule, phrases: Sequence[str], label: str) -> None:
    """Change a rule's phrases and label. The messages that it has sorted stay where they are."""
    rule.phrases = clean_phrases(phrases)
    rule.label_id = _declare(rule.classifier, label)
    if not Rule.objects.filter(pk=rule.pk).update(phrases=rule.phrases, label=rule.label_id):
        raise Refusal("That rule has been deleted.")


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


def preview(classifier: Classifier, phrases: Sequence[str], label: str, rule: Rule | None = None) -> Preview:
    """Try phrases on past messages, as a new last rule or in place of `rule`. Nothing is changed."""
    phrases = clean_phrases(phrases)
    earlier = classifier.rules.filter(position__lt=rule.position) if rule else classifier.rules.all()
    earlier_phrases = [phrase for each in earlier for phrase in each.phrases]
    book = label_book.read(classifier)
    wanted = book.find(label)

    recent = classifier.submissions.exclude(tray=Submission.Tray.SET_ASIDE).order_by("-pk")[:PREVIEWED]
    searched = taken_earlier = moved = 0
    matched = []
    for submission in recent.only("classifier", "fields", "extras", "order", "sorted_label").iterator(100):
        searched += 1
        passages = phrase_search.own_words(submission)
        if not phrase_search.find(passages, phrases):
            continue
        matched.append(submission.pk)
        if phrase_search.find(passages, earlier_phrases):
            taken_earlier += 1
        elif wanted is None or book.current(submission.sorted_label_id) != wanted:
            moved += 1
    newest = classifier.submissions.filter(pk__in=matched[:SHOWN_IN_A_PREVIEW]).order_by("-pk")
    return Preview(searched, len(matched), taken_earlier, moved, newest)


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


def _declare(classifier: Classifier, label: str) -> int:
    try:
        return labels.obtain(classifier, label, declare=True).pk
    except Refusal as refusal:
        raise BadField("label", str(refusal)) from None

"""The answers that a person gives in a review."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from classifier.errors import Conflict, Refusal
from classifier.models import Label, Question, Submission, Verdict
from classifier.models.submissions import Keys
from classifier.services import cleaning
from classifier.services.data import labels
from classifier.services.data.label_book import LabelBook, Owner
from classifier.services.submissions.inbox_questions import InboxQuestions, in_words

# One label or several, each by its row or as it was typed.
Chosen = str | Label | Sequence[str | Label]


@dataclass(frozen=True)
class Choice:
    """An answer to one of the other questions. `shown` is the one that the person was shown."""

    labels: Sequence[str | Label]
    shown: Keys = None
    overrides: bool = False


def as_list(chosen: Chosen) -> list[str | Label]:
    """One label or several, as a list."""
    return [chosen] if isinstance(chosen, str | Label) else list(chosen)


def resolve(
    owner: Owner, book: LabelBook, chosen: Sequence[str | Label], *, several: bool, declare: bool
) -> list[Label]:
    """The labels that are meant, made if need be. One is followed through any renaming since it was shown."""
    meant = set()
    for each in chosen:
        if isinstance(each, Label) and each.pk in book.rows:
            meant.add(book.follow(each))
        elif isinstance(each, Label) or cleaning.clean_label(each) is None:
            raise Refusal("Choose a label.")
        else:
            meant.add(labels.obtain(owner, each, declare=declare and book.find(each) is None))
    if not several and len(meant) != 1:
        raise Refusal(f"“{owner}” takes one label, not {len(meant):,}." if meant else "Choose a label.")
    return sorted(meant, key=lambda label: label.name)


def resolve_others(
    asked: InboxQuestions, others: Mapping[Question, Choice], stored: Sequence[Verdict], *, declare: bool
) -> dict[Question, list[Label]]:
    """The labels for each of the other questions. Refuses to overwrite a person's answer unseen."""
    resolved = {}
    for question, choice in others.items():
        if question not in asked.others:
            raise Refusal(f"The question “{question}” has been removed. Your choice was not saved.")
        book = asked.book_of(question.pk)
        resolved[question] = resolve(question, book, choice.labels, several=question.several, declare=declare)
    for verdict in stored:
        question = asked.by_key[verdict.question_id]
        if (
            question not in others
            or others[question].overrides
            or verdict.decided_by != Submission.Decider.PERSON
        ):
            continue
        theirs = asked.labels(verdict.label_keys)
        if theirs != resolved[question] and not asked.same(verdict.label_keys, others[question].shown):
            what = in_words(label.name for label in theirs)
            raise Conflict(f"Someone answered “{question}” with {what} first. Your choice was not saved.")
    return resolved

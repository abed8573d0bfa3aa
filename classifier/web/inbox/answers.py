"""A message's answers as the pages show them, and as their forms post them back."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.http import QueryDict

from classifier.errors import Refusal
from classifier.models import Label, Question, Verdict
from classifier.models.questions import encode_keys
from classifier.models.submissions import Keys
from classifier.services.inbox.questions.choices import Choice
from classifier.services.submissions.inbox_questions import InboxQuestions, in_words
from classifier.web.inbox import filters


@dataclass(frozen=True)
class Answer:
    """Today's labels for a question. There may be none, if no label applies."""

    labels: list[Label]

    @property
    def name(self) -> str:
        """The answer in words."""
        return in_words(label.name for label in self.labels)

    @property
    def pk(self) -> str:
        """The answer as a form posts it."""
        return ",".join(str(label.pk) for label in self.labels) or encode_keys([])


@dataclass(frozen=True)
class OtherAnswer:
    """One of the other questions. `decided` is None while it is open, and the model may have a `guess`."""

    question: Question
    verdict: Verdict
    decided: Answer | None
    guess: Answer | None
    asked: InboxQuestions

    @property
    def offered(self) -> list[Label]:
        """The labels to choose from, by name."""
        offered = {
            *self.asked.book_of(self.question.pk).offered(),
            *(self.decided.labels if self.decided else ()),
        }
        return sorted(offered, key=lambda label: label.name.casefold())


def of_keys(keys: Keys, asked: InboxQuestions) -> Answer | None:
    """The answer that these keys mean today."""
    return None if keys is None else Answer(asked.labels(keys))


def to_others(verdicts: Sequence[Verdict], asked: InboxQuestions) -> list[OtherAnswer]:
    """A message's answer to each of the other questions."""
    by_question = {each.question_id: each for each in verdicts}
    pairs = [(question, by_question.get(question.pk, Verdict())) for question in asked.others]
    return [
        OtherAnswer(question, each, of_keys(each.label_keys, asked), of_keys(each.guessed_keys, asked), asked)
        for question, each in pairs
    ]


def labels_in(posted: Sequence[str], asked: InboxQuestions) -> list[Label]:
    """The labels that a form names by their keys."""
    keys = filters.whole_numbers(",".join(posted).split(","))
    if any(key not in asked.book.rows for key in keys):
        raise Refusal("Choose a label.")
    return [asked.book.rows[key] for key in keys]


def chosen_in(post: QueryDict, asked: InboxQuestions) -> dict[Question, Choice]:
    """The answers on a message's page. A question that it did not show, or that is left open, has none."""
    chosen = {}
    for question in asked.others:
        shown = post.get(f"shown-{question.pk}")
        labels = labels_in(post.getlist(f"answer-{question.pk}"), asked)
        none_applies = question.several and (bool(shown) or f"none-{question.pk}" in post)
        if labels or none_applies:
            chosen[question] = Choice(labels, shown=_keys(shown, asked))
    return chosen


def listed_in(post: QueryDict, submission_id: int, asked: InboxQuestions) -> dict[Question, Choice]:
    """The decided answers that a list showed of one message."""
    shown = {question: post.get(f"shown-{submission_id}-{question.pk}") for question in asked.others}
    return {
        question: Choice(labels_in([keys], asked), shown=_keys(keys, asked))
        for question, keys in shown.items()
        if keys
    }


def _keys(posted: str | None, asked: InboxQuestions) -> Keys:
    return tuple(label.pk for label in labels_in([posted], asked)) if posted else None

"""Released helpers of the pages, one or two from each."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

from django.contrib.auth.forms import PasswordResetForm
from django.core.cache import cache
from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from classifier import bayes
from classifier.columns import Cells
from classifier.models import Classifier, Evaluation, PublicForm, Stage, Submission, Version
from classifier.released import inbox
from classifier.services.classifiers import comparing
from classifier.services.data import label_book
from classifier.services.people import reset_mail
from classifier.services.serving import live_models, thresholds
from classifier.web.calculations import notation as notations
from classifier.web.calculations import subject, tinting
from classifier.web.calculations.verdict import Label
from classifier.web.pages import Request
from classifier.web.versions import compare

SECONDS_BETWEEN_MAILS = int(reset_mail.BETWEEN_MAILS.total_seconds())
LEADERS = 3
TINTS = tinting.TINTS[1:]
Tab = tuple[str, str, str | None]

_LONGEST_KEY = 18  # digits


class MailForm(PasswordResetForm):
    """Django's form for a reset mail, which mails each user at most once in a while."""

    def get_users(self, email: str) -> Any:
        users = super().get_users(email)
        return [user for user in users if cache.add(f"reset-mail:{user.pk}", True, SECONDS_BETWEEN_MAILS)]


def value(exact: Fraction | None, log: float | None, notation: str) -> str:
    """A factor or a score in one of the notations."""
    return notations.figure(exact, log, notation).text


def fraction(exact: Fraction | None) -> str:
    """A fraction as it is written, or nothing for one that is too long to read."""
    longest = 10**notations.LONGEST_FRACTION
    if exact is None or max(exact.numerator, exact.denominator) >= longest:
        return ""
    return str(exact)


def of_version(version: Version) -> subject.Subject:
    """A stored version, under its model's dial."""
    model = version.classifier
    return subject.of_model(live_models.Live(model.name, thresholds.threshold_of(model, version), version))


def of_trained(trained: bayes.Trained, colours: Mapping[str, int]) -> subject.Subject:
    """A model that has been trained in memory."""
    return subject.of_counts(trained.model, trained.words, trained.lookup, colours)


def tinted(labels: Sequence[Label], rival: Label) -> list[Label]:
    """The labels to tint words by: all of a few, or else the winner and its rival."""
    return list(labels) if len(labels) <= LEADERS else [labels[0], rival]


def passages(
    calculation: bayes.Calculation, cells: Cells, labels: Sequence[Label], length: int
) -> list[tinting.Passage]:
    """Each filled cell, tinted by the first two of `labels`."""
    winner, rival, *_ = [*labels, labels[0]]
    return tinting.passages(calculation, cells, winner, rival, length)


def changes(request: Request, first: Evaluation, second: Evaluation) -> dict[str, Any]:
    """How the labels' scores and the examples' verdicts differ between two estimates."""
    found = {"moves": comparing.label_moves(first, second)[: compare.MOST_MOVES]}
    if first.version.revision is None or second.version.revision is None:
        return found
    return found | compare.changed_verdicts(request, comparing.verdicts(first, second), second.version)


def chosen(request: HttpRequest, form: PublicForm) -> QuerySet[Submission]:
    """The messages in the tray that the request names."""
    return inbox.tray(form, request.GET.get("tray", "new"), request.GET.get("label"))


def tray_query(request: HttpRequest) -> dict[str, str]:
    """The part of the request's query that names a tray."""
    return {name: request.GET[name] for name in ("tray", "label") if name in request.GET}


def colours_of(model: Classifier) -> dict[str, int]:
    """The colour of each of a model's labels."""
    return label_book.read(model).colours()


def numbers(texts: list[str]) -> list[int]:
    """Those of the texts that can be keys."""
    return [int(text) for text in texts if text.isdecimal() and len(text) <= _LONGEST_KEY]


def published(key: str) -> PublicForm:
    """The public form with this key, or 404."""
    return get_object_or_404(PublicForm, key=key, classifier__stage=Stage.READY)

"""How an inbox is doing: what waits, what is decided automatically, and how often people agree."""

from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property
from typing import NamedTuple

from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from classifier.models import Classifier, Submission
from classifier.services.inbox import cached_counts, trays
from classifier.services.submissions.inbox_questions import InboxQuestions

Tray = Submission.Tray

WEEK = timedelta(days=7)


@dataclass(frozen=True)
class Share:
    """Where the share is the live version's, `earlier` is that of the versions before it, if they had any."""

    part: int
    whole: int
    earlier: "Share | None" = None

    @property
    def value(self) -> float | None:
        """The part over the whole, or None if the whole is nothing."""
        return self.part / self.whole if self.whole else None


@dataclass(frozen=True)
class Period:
    """Of the messages received in a period: those that a rule or the model sorted, and people's agreement.

    `agreed` is of all that were reviewed, `agreed_when_sure` of those that the model was sure of, and
    `agreed_in_checks` of those from To check. Only the last is a fair measure of what nobody looks at.
    """

    automatic: Share
    agreed: Share
    agreed_when_sure: Share
    agreed_in_checks: Share


class _Reviews(NamedTuple):
    predicted: int | str
    chosen: int | str
    status: str
    spot_check: bool
    version: int | None
    size: int


class Health:
    """An inbox's figures. Each is counted when it is first asked for."""

    minutes_kept = cached_counts.MINUTES_KEPT

    def __init__(self, classifier: Classifier, asked: InboxQuestions | None = None) -> None:
        self.classifier = classifier
        self.asked = asked or InboxQuestions(classifier)
        self.book = self.asked.own_book
        self.kept = cached_counts.CachedCounts(classifier)
        self.now = timezone.now()
        self.messages = classifier.submissions.exclude(tray=Tray.SET_ASIDE)
        # A reply that follows its conversation says nothing about the model.
        self.judged = self.messages.filter(is_inherited=False)

    @cached_property
    def sizes(self) -> trays.Sizes:
        """The size of each tray."""
        return trays.sizes(self.classifier, self.book)

    @property
    def waiting(self) -> int:
        """The conversations in Unsure."""
        return self.sizes.trays[Tray.UNSURE]

    @cached_property
    def waiting_a_week_ago(self) -> int:
        """The conversations that were in Unsure then, and have not been deleted since."""
        then = self.now - WEEK
        waited = self.judged.filter(Q(settled=None) | Q(settled__gt=then), created__lte=then)
        return self.kept.get("waited", waited.count)

    @property
    def to_check(self) -> int:
        """The sorted messages that were picked at random, and that nobody has checked."""
        return self.sizes.trays[trays.TO_CHECK]

    @cached_property
    def this_week(self) -> Period:
        """The last seven days. Their agreement is with the live version."""
        recent = self.judged.filter(created__gt=self.now - WEEK)
        return self._period("this week", recent, of_live_version=True)

    @cached_property
    def last_week(self) -> Period:
        """The seven days before those."""
        ends = self.now - WEEK
        return self._period("last week", self.judged.filter(created__gt=ends - WEEK, created__lte=ends))

    @cached_property
    def ever(self) -> Period:
        """Every message that the inbox holds."""
        return self._period("ever", self.judged)

    def _period(self, name: str, messages: QuerySet[Submission], of_live_version: bool = False) -> Period:
        automatic, reviews = self.kept.get(
            name, lambda: (_automatic(messages), _reviews(messages, self.asked))
        )
        agreement = self._agreement_with_live if of_live_version else self._agreement
        when_sure = [each for each in reviews if each.status == "ok"]
        return Period(
            automatic=automatic,
            agreed=agreement(reviews),
            agreed_when_sure=agreement(when_sure),
            agreed_in_checks=agreement([each for each in when_sure if each.spot_check]),
        )

    def _agreement_with_live(self, reviews: list[_Reviews]) -> Share:
        live = self._agreement([each for each in reviews if each.version == self.classifier.live_id])
        earlier = self._agreement([each for each in reviews if each.version != self.classifier.live_id])
        return replace(live, earlier=earlier) if earlier.whole else live

    def _agreement(self, reviews: list[_Reviews]) -> Share:
        agreed = sum(each.size for each in reviews if self._agrees(each))
        return Share(agreed, sum(each.size for each in reviews))

    def _agrees(self, review: _Reviews) -> bool:
        return trays.labels_in(review.predicted, self.book) == trays.labels_in(review.chosen, self.book)


def _automatic(messages: QuerySet[Submission]) -> Share:
    sorted_without_help = Q(status="ok") | ~Q(rule_phrase="")
    counts = messages.aggregate(part=Count("tray", filter=sorted_without_help), whole=Count("*"))
    return Share(**counts)


def _reviews(messages: QuerySet[Submission], asked: InboxQuestions) -> list[_Reviews]:
    predicted = "predicted_keys" if asked.several else "predicted_label"
    reviewed = messages.filter(Q((f"{predicted}__isnull", False)), tray=Tray.REVIEWED)
    groups = reviewed.values_list(predicted, trays.stored_answer(asked), "status", "spot_check", "version")
    return [_Reviews(*group) for group in groups.annotate(size=Count("*"))]

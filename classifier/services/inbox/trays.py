"""Finding conversations: the trays, their sizes, and searching and filtering within them."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime, time

from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from classifier.models import Classifier, Label, Submission
from classifier.services.data.label_book import LabelBook
from classifier.services.inbox import cached_counts
from classifier.services.submissions import contents

Tray = Submission.Tray
# Two views across the trays: the sorted messages that were picked for checking, and all but the robots'.
TO_CHECK = "check"
EVERYTHING = "all"
NAMES = (*Tray.values, TO_CHECK, EVERYTHING)

# A tray, a label's identity, and the number of conversations that have both.
Group = tuple[str, int | None, int]


@dataclass(frozen=True)
class Selection:
    """Some of an inbox's conversations. In Unsure, `label` is the model's best guess."""

    tray: str = EVERYTHING
    label: str | None = None
    search: str = ""
    source: str = ""
    since: date | None = None
    until: date | None = None
    unfamiliar: bool = False

    @property
    def is_filtered(self) -> bool:
        """Whether it narrows the tray by anything but a label."""
        return self != Selection(self.tray, self.label)

    def entries(self, classifier: Classifier, book: LabelBook) -> QuerySet[Submission]:
        """The message that stands for each selected conversation, newest first.

        A search or a filter selects a conversation if any of its messages matches.
        """
        found = classifier.submissions.filter(is_entry=True).order_by("-pk")
        if self.tray != TO_CHECK:
            found = found.filter(in_tray(self.tray))
        if self.label is not None and self.tray != Tray.UNSURE:
            found = found.filter(sorted_label__in=identities(book, self.label))
        if indexed := self._indexed_conditions(book):
            found = found.filter(
                conversation__in=classifier.submissions.filter(indexed).values("conversation")
            )
        if unindexed := self._unindexed_conditions():
            in_the_same = Submission.objects.filter(conversation=OuterRef("conversation"))
            found = found.filter(Exists(in_the_same.filter(unindexed)))
        return found

    def messages(self, classifier: Classifier, book: LabelBook) -> QuerySet[Submission]:
        """Every message of the selected conversations, newest first."""
        return whole_conversations(self.entries(classifier, book))

    def _indexed_conditions(self, book: LabelBook) -> Q:
        conditions = in_tray(TO_CHECK) if self.tray == TO_CHECK else Q()
        if self.label is not None and self.tray == Tray.UNSURE:
            guesses = identities(book, self.label)
            conditions &= Q(tray=Tray.UNSURE, is_inherited=False, predicted_label__in=guesses)
        if self.since:
            conditions &= Q(created__gte=moment(self.since, time.min))
        if self.until:
            conditions &= Q(created__lte=moment(self.until, time.max))
        if self.unfamiliar:
            conditions &= Q(familiar=False)
        return conditions

    def _unindexed_conditions(self) -> Q:
        """These are tried on one conversation after another, until a page is full."""
        conditions = Q(source=self.source) if self.source else Q()
        if words := contents.even_out(self.search):
            conditions &= Q(search_text__contains=words)
        return conditions


def whole_conversations(messages: QuerySet[Submission]) -> QuerySet[Submission]:
    """Widen some messages to all those of their conversations, newest first."""
    return Submission.objects.filter(conversation__in=messages.values("conversation")).order_by("-pk")


@dataclass(frozen=True)
class Sizes:
    """The number of conversations in each tray, and under each label within Sorted.

    The `approximate` trays are large, and may have been counted some minutes ago.
    """

    trays: Counter[str]
    sorted_by_label: Counter[Label]
    approximate: set[str]


def sizes(classifier: Classifier, book: LabelBook) -> Sizes:
    """Count every tray, from an index alone."""
    kept = cached_counts.CachedCounts(classifier)
    groups = kept.get("trays", lambda: _groups(classifier, Tray.values))
    large = _large_trays(groups) if kept.is_large else set()
    if kept.is_large:
        small = [name for name in Tray.values if name not in large]
        groups = [group for group in groups if group[0] in large] + _groups(classifier, small)

    trays: Counter[str] = Counter()
    sorted_by_label: Counter[Label] = Counter()
    for tray, label_id, size in groups:
        trays[tray] += size
        if tray == Tray.SORTED and (label := book.current(label_id)):
            sorted_by_label[label] += size
    trays[EVERYTHING] = trays.total() - trays[Tray.SET_ASIDE]
    trays[TO_CHECK] = classifier.submissions.filter(in_tray(TO_CHECK)).count()
    return Sizes(trays, sorted_by_label, approximate=large | {EVERYTHING} if large else set())


def moment(day: date, clock: time) -> datetime:
    """That time of that day, in the site's time zone."""
    return datetime.combine(day, clock, timezone.get_current_timezone())


def _groups(classifier: Classifier, names: list[str]) -> list[Group]:
    in_trays = classifier.submissions.filter(tray__in=names, is_entry=True)
    return list(in_trays.values_list("tray", "sorted_label").annotate(size=Count("*")))


def _large_trays(groups: list[Group]) -> set[str]:
    totals: Counter[str] = Counter()
    for tray, _, size in groups:
        totals[tray] += size
    return {tray for tray, size in totals.items() if size > cached_counts.LARGE}


def in_tray(name: str) -> Q:
    """The condition that a message itself is in a tray."""
    if name == TO_CHECK:
        return Q(tray=Tray.SORTED, spot_check=True)
    if name in Tray.values:
        return Q(tray=name)
    return ~Q(tray=Tray.SET_ASIDE)


def identities(book: LabelBook, name: str) -> list[int]:
    """The ids to filter by for a label. A former name still finds it, so a bookmark outlasts a renaming."""
    label = book.find(name) or next((each for each in book.rows.values() if each.name == name), None)
    return book.ids(label.pk) if label else []

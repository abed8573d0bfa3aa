"""Making, renaming and merging labels, and telling which label a person means."""

from collections.abc import Iterable, Sequence

from django.conf import settings
from django.db import transaction

from classifier import tabular
from classifier.errors import Refusal
from classifier.models import Change, Classifier, Dataset, Label, Question, User
from classifier.services import cleaning
from classifier.services.background.attempts import Attempt
from classifier.services.data import drafts, label_book, label_moves, revisions
from classifier.services.data.label_book import LabelBook, Owner
from classifier.tabular.names import listed

LISTED_IN_A_SUMMARY = 5


def lookalikes(owner: Owner) -> list[list[Label]]:
    """The groups of labels that differ only in case or spacing, each with its commonest label first."""
    labels = {label.name: label for label in label_book.rows_of(owner).in_use().order_by("-size", "colour")}
    return [[labels[name] for name in group] for group in tabular.lookalikes(labels)]


def resolve_typed(owner: Owner, typed: str) -> str | None:
    """The name to store for what was typed: an existing label's, if only case or spacing differs."""
    return spell(label_book.read(owner), [typed])[0]


def spell(book: LabelBook, typed: Iterable[str | None]) -> list[str | None]:
    """The name to store for each of these, so that they make no lookalike of a label or of each other."""
    spellings: dict[str | None, str | None] = {}
    new: dict[str, str] = {}
    typed = list(typed)
    for each in dict.fromkeys(typed):
        name = cleaning.clean_label(each)
        if name is None:
            spellings[each] = None
        elif known := book.find(name):
            spellings[each] = known.name
        else:
            spellings[each] = new.setdefault(label_book.spelling_key(name), name.strip())
    return [spellings[each] for each in typed]


@transaction.atomic
def obtain(owner: Owner, typed: str, *, declare: bool = False) -> Label:
    """Find the label that a person means, or make it. A declared one is offered even with no examples."""
    name = _clean_name(typed)
    _lock(owner)
    book = label_book.read(owner)
    label = book.find(name)
    becomes_offered = label is None or (declare and not label.is_offered)
    if becomes_offered and len(book.offered()) >= settings.MAX_LABELS:
        raise Refusal(f"A question can have at most {settings.MAX_LABELS:,} labels.")
    if label is None:
        label = Label(**label_book.ownership(owner), name=name.strip(), colour=len(book.rows))
    if label.pk is None or (declare and not label.declared):
        label.declared = declare
        label.save()
    return label


@transaction.atomic
def withdraw(label: Label) -> None:
    """Stop offering a label that has no examples. Whatever refers to it still can."""
    if label.question:
        _lock(label.question)
    label.refresh_from_db()
    if label.size:
        raise Refusal(f"“{label}” has examples. Merge it into another label, or relabel them, first.")
    label.declared = False
    label.save(update_fields=["declared"])


def identify(classifier: Classifier, names: Sequence[str], revision: int | None) -> list[Label]:
    """The labels behind the names that a new version learnt, at that revision of its dataset."""
    question = classifier.question
    if question is None or revision is None:
        return _own_labels(classifier, names)
    # The book is read first, so that a rename made between the two queries is seen by the second.
    book = label_book.read(question)
    given_up = label_book.given_up_since(question, revision)
    return [given_up.get(name) or book.named(name) or obtain(question, name) for name in names]


def _own_labels(classifier: Classifier, names: Sequence[str]) -> list[Label]:
    """An uploaded model has no examples, so each of its labels is declared."""
    book = label_book.read(classifier)
    missing = [name for name in names if book.named(name) is None]
    Label.objects.bulk_create(
        Label(**label_book.ownership(classifier), name=name, colour=colour)
        for colour, name in enumerate(missing, len(book.rows))
    )
    wanted = label_book.rows_of(classifier).current().filter(name__in=names)
    wanted.update(declared=True)
    by_name = {label.name: label for label in wanted}
    return [by_name[name] for name in names]


def names_now(owner: Owner, names: Iterable[str]) -> dict[str, str]:
    """Today's name for each bare name. Where a version or an identity is at hand, ask `label_book`."""
    book = label_book.read(owner)
    offered = {label.name for label in book.offered()}
    latest = {label.name: label for label in sorted(book.rows.values(), key=lambda label: label.pk)}

    def today(name: str) -> str:
        if name in offered or name not in latest:
            return name
        return book.follow(latest[name]).name

    return {name: today(name) for name in names}


def rename(
    owner: Dataset | Question,
    old: Sequence[str],
    new: str,
    *,
    user: User | None,
    attempt: Attempt | None = None,
) -> Change:
    """Rename a label. Several old names, or a new one that another label has, make it a merge."""
    question = label_book.question_of(owner)
    with drafts.write(question.dataset, Change.Kind.RENAME, user=user, attempt=attempt) as draft:
        draft.change.question = question
        sources, name = plan_rename(question, old, new)
        label_moves.move_examples({source.name: name for source in sources}, draft)

        def store_labels() -> None:
            label_book.require_unchanged((sources, name), plan_rename(question, old, new))
            _point_at(name, sources, draft.change)

        draft.on_publish.append(store_labels)
    return draft.change


def plan_rename(question: Question, old: Sequence[str], new: str) -> tuple[list[Label], str]:
    """Give the labels that a rename would move and the name that they would take, or refuse it."""
    typed = _clean_name(new)
    book = label_book.read(question)
    target = _existing_target(book, old, typed)
    name = target.name if target else typed.strip()
    sources = [label for label in book.offered() if label.name in old and label != target]
    if not sources:
        raise Refusal(
            f"There is nothing to change: no other of those labels has examples to move to “{name}”.",
            field="name",
        )
    return sources, name


def _point_at(name: str, sources: Sequence[Label], change: Change) -> None:
    """Make the label of this name the sources' successor. If none is offered, a new one is made."""
    question = sources[0].question
    assert question
    named = label_book.read(question).named(name)
    if named and named.is_offered:
        change.summary = _summary(sources, name, is_merge=True)
        label_moves.store({source.pk: named.pk for source in sources}, change)
        return
    change.summary = _summary(sources, name, is_merge=len(sources) > 1)
    target = question.labels.create(name=name, colour=sources[0].colour, successor=sources[0])
    replaced = [*sources, named] if named else sources
    label_moves.store({target.pk: None, **{label.pk: target.pk for label in replaced}}, change)


def _existing_target(book: LabelBook, old: Sequence[str], typed: str) -> Label | None:
    """A lookalike of another label means that label. A lookalike of the renamed one is a new spelling."""
    for spelling in (typed, typed.strip()):
        if (exact := book.named(spelling)) and exact.is_offered:
            return exact
    others = LabelBook(label for label in book.offered() if label.name not in old)
    return others.find(typed)


def _summary(sources: Sequence[Label], name: str, *, is_merge: bool) -> str:
    if is_merge:
        return f"Merged {listed([source.name for source in sources], LISTED_IN_A_SUMMARY)} into “{name}”"
    return f"Renamed “{sources[0]}” to “{name}”"


def _clean_name(typed: str) -> str:
    name = cleaning.clean_label(typed)
    if name is None:
        raise Refusal("A label needs a name.", field="name")
    return name


def _lock(owner: Owner) -> None:
    dataset = owner if isinstance(owner, Dataset) else owner.dataset
    if dataset:
        revisions.lock(dataset)
    else:
        Classifier.objects.select_for_update(no_key=True).get(pk=owner.pk)

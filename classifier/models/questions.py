"""What is asked of a dataset's examples, and the labels that answer it."""

from collections.abc import Iterable
from typing import Self

from django.db import models
from django.db.models.expressions import Combinable
from django.db.models.fields.json import KT

LABEL_LENGTH = 200
DESCRIPTION_LENGTH = 300
IS_CURRENT = models.Q(successor=None)


def encode_keys(label_ids: Iterable[int]) -> str:
    """Labels' keys as they are stored. Each has a comma on both sides, so that a query can find it."""
    return "," + "".join(f"{pk}," for pk in sorted(set(label_ids)))


def decode_keys(stored: str) -> list[int]:
    """The labels' keys in a stored answer."""
    return [int(pk) for pk in stored.split(",") if pk]


class Question(models.Model):
    """One thing to find out about each example, such as its topic. Removing a question only hides it.

    A dataset's original question, if it takes one label, has its answers by name in the indexed column
    `Example.label`. Any other has them by key in `Example.answers`. `questions.answers.Reader` reads both.
    """

    dataset = models.ForeignKey("Dataset", models.CASCADE, related_name="questions")
    name = models.CharField(max_length=LABEL_LENGTH, help_text="It heads the question's column in files.")
    former_names = models.JSONField(default=list, blank=True, help_text="Programs may still send them.")
    several = models.BooleanField("takes several labels", default=False)
    holds_names = models.BooleanField(default=False, editable=False)
    is_removed = models.BooleanField("removed", default=False)

    # Kept by services.data.tallies, so that no page has to count rows.
    answered = models.PositiveIntegerField(default=0)
    unanswered = models.PositiveIntegerField(default=0)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(
                "dataset", condition=models.Q(holds_names=True), name="one_question_holds_names"
            )
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def key(self) -> str:
        """Its key in `Example.answers`."""
        return f"q{self.pk}"

    @property
    def stored_answer(self) -> Combinable:
        """An example's answer as it is stored, for queries. It is NULL if nobody has answered."""
        return models.F("label") if self.holds_names else KT(f"answers__{self.key}__labels")

    @property
    def stored_origin(self) -> Combinable:
        """How an example came to be answered, for queries."""
        return models.F("origin") if self.holds_names else KT(f"answers__{self.key}__origin")


class LabelQuerySet(models.QuerySet["Label"]):
    def current(self) -> Self:
        """The labels that have not been renamed or merged away. No two of them share a name."""
        return self.filter(successor=None)

    def in_use(self) -> Self:
        return self.filter(size__gt=0)

    def offered(self) -> Self:
        """The labels that a person may choose from: those with examples, and those declared without."""
        return self.current().filter(models.Q(size__gt=0) | models.Q(declared=True))


class Label(models.Model):
    """A label's identity, which is what everything refers to but `Example.label`.

    A row keeps its name for good. Renaming or merging points it at a successor and undoing points it back,
    so no reference is ever rewritten. `services.data.label_book` follows the pointers.
    """

    question = models.ForeignKey(Question, models.CASCADE, null=True, blank=True, related_name="labels")
    classifier = models.ForeignKey(
        "Classifier",
        models.CASCADE,
        null=True,
        blank=True,
        related_name="own_labels",
        verbose_name="model",
        help_text="In place of the question, for a model that was uploaded.",
    )
    name = models.CharField(max_length=LABEL_LENGTH)
    colour = models.PositiveIntegerField(help_text="Counts the question's labels from 0, as they appeared.")
    size = models.PositiveIntegerField("examples", default=0)
    declared = models.BooleanField(default=False, help_text="It is offered even while it has no examples.")
    description = models.CharField(
        max_length=DESCRIPTION_LENGTH,
        null=True,
        blank=True,
        help_text="With none, it has that of a label that it succeeded.",
    )
    # DO_NOTHING, because an owner's labels are only ever deleted together.
    successor = models.ForeignKey("self", models.DO_NOTHING, null=True, blank=True, related_name="+")

    objects = LabelQuerySet.as_manager()

    class Meta:
        ordering = ["colour"]
        constraints = [
            models.UniqueConstraint("question", "name", condition=IS_CURRENT, name="one_label_per_name"),
            models.UniqueConstraint(
                "classifier", "name", condition=IS_CURRENT, name="one_own_label_per_name"
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def is_offered(self) -> bool:
        return self.successor_id is None and (self.size > 0 or self.declared)

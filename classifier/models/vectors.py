"""What is worked out from texts without their labels: their vectors, and their topics."""

from django.db import models
from django.db.models import Exists, OuterRef

from classifier.models.classifiers import Classifier, Version
from classifier.models.datasets import Dataset, Example, ExampleQuerySet
from classifier.models.teams import Team


class TextVectorQuerySet(models.QuerySet["TextVector"]):
    def forget(self, dataset: Dataset, retired: ExampleQuerySet) -> None:
        """Delete the vectors of these rows' examples, unless a successor has the same cells."""
        vectors = self.filter(dataset=dataset)
        successors = Example.objects.filter(
            dataset=dataset, number=OuterRef("number"), cells_json=OuterRef("cells_json"), retired=None
        )
        gone = retired.filter(Exists(vectors.filter(number=OuterRef("number"))), ~Exists(successors))
        vectors.filter(number__in=gone.values("number")).delete()


class TextVector(models.Model):
    """One encoder's vector of one text. It goes when the example that it came from is edited or deleted."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="vectors", db_index=False)
    digest = models.CharField(max_length=32, help_text="Of the encoder and the text.")
    number = models.PositiveIntegerField(help_text="Of the example that the text came from.")
    vector = models.BinaryField(help_text="Little-endian float16.")

    objects = TextVectorQuerySet.as_manager()

    DTYPE = "<f2"

    class Meta:
        constraints = [models.UniqueConstraint("dataset", "digest", name="one_vector_per_text")]
        indexes = [models.Index(fields=["dataset", "number"], name="vectors_by_example")]

    def __str__(self) -> str:
        return f"Vector of example {self.number}"


class ExampleVector(models.Model):
    """Names the vector that a version had for one of its examples. It lasts as long as the word counts do."""

    version = models.ForeignKey(Version, models.CASCADE, related_name="vectors", db_index=False)
    number = models.PositiveIntegerField(help_text="The example's.")
    digest = models.CharField(max_length=32, help_text="Of the encoder and the text.")

    class Meta:
        constraints = [models.UniqueConstraint("version", "number", name="one_vector_per_example")]

    def __str__(self) -> str:
        return f"Example {self.number}"


class TopicTree(models.Model):
    """The topics of a dataset's examples, or of the unfamiliar messages in a model's inbox.

    It names its texts by number, and holds only phrases of them. An erasure deletes it.
    """

    team = models.ForeignKey(Team, models.CASCADE, related_name="+")
    dataset = models.OneToOneField(Dataset, models.CASCADE, null=True, blank=True, related_name="+")
    classifier = models.OneToOneField(Classifier, models.CASCADE, null=True, blank=True, related_name="+")
    created = models.DateTimeField(auto_now_add=True)
    revision = models.PositiveBigIntegerField(help_text="The dataset's, or the id of the newest message.")
    total = models.PositiveIntegerField(help_text="How many texts there were.")
    read = models.PositiveIntegerField(help_text="How many of them were read.")
    by_meaning = models.BooleanField()
    nodes = models.JSONField(help_text="Every topic that could be shown, as `bayes.topics.tree.Node`.")

    topics = models.JSONField(help_text="Those that are shown, as `bayes.topics.arranging.Topic`.")
    earlier_topics = models.JSONField(null=True, blank=True, help_text="The same before the last edit.")
    edits = models.PositiveIntegerField(default=0)
    labelled_in = models.PositiveIntegerField(
        null=True, blank=True, help_text="The revision that made labels of them, if no edit has followed."
    )

    def __str__(self) -> str:
        return f"Topics of {self.dataset or self.classifier}"

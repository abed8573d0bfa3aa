from django.db import models

from classifier.models.classifiers import Version


class ExampleVector(models.Model):
    """What the encoder made of one training example's text. It lasts as long as the word counts do."""

    version = models.ForeignKey(Version, models.CASCADE, related_name="vectors", db_index=False)
    number = models.PositiveIntegerField(help_text="The example's.")
    digest = models.CharField(max_length=32, help_text="Of the encoder and the text.")
    vector = models.BinaryField(help_text="Little-endian float16.")

    DTYPE = "<f2"

    class Meta:
        constraints = [models.UniqueConstraint("version", "number", name="one_vector_per_example")]

    def __str__(self) -> str:
        return f"Example {self.number}"

from django.db import models

from classifier.models.classifiers import Classifier


class SavedInput(models.Model):
    """The cells of a calculation, whose address names them by their digest."""

    classifier = models.ForeignKey(Classifier, models.CASCADE, related_name="saved_inputs", db_index=False)
    digest = models.CharField(max_length=32)
    cells = models.JSONField()
    expires = models.DateTimeField(null=True, blank=True, help_text="Blank if it lasts as long as the model.")

    class Meta:
        constraints = [models.UniqueConstraint("classifier", "digest", name="one_saved_input_per_digest")]

    def __str__(self) -> str:
        return self.digest

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("classifier", "0034_several_labels")]

    operations = [
        migrations.CreateModel(
            name="TextVector",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(help_text="Of the encoder and the text.", max_length=32)),
                ("number", models.PositiveIntegerField(help_text="Of the example that the text came from.")),
                ("vector", models.BinaryField(help_text="Little-endian float16.")),
                (
                    "dataset",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=models.CASCADE,
                        related_name="vectors",
                        to="classifier.dataset",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["dataset", "number"], name="vectors_by_example")],
                "constraints": [
                    models.UniqueConstraint(models.F("dataset"), models.F("digest"), name="one_vector_per_text")
                ],
            },
        ),
    ]

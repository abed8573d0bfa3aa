import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("classifier", "0036_move_vectors_to_texts"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="keptlabel",
            name="one_keep_per_example",
        ),
        migrations.AddField(
            model_name="keptlabel",
            name="label",
            field=models.ForeignKey(
                blank=True,
                help_text="The label in doubt. Blank for the question that holds names.",
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="classifier.label",
            ),
        ),
        migrations.AddConstraint(
            model_name="keptlabel",
            constraint=models.UniqueConstraint(
                models.F("dataset"),
                models.F("number"),
                models.F("added"),
                models.F("label"),
                name="one_keep_per_label",
            ),
        ),
    ]

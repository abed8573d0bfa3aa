from django.db import migrations, models

ORIGINS = [
    ("imported", "Imported"),
    ("typed", "Typed in, or added by a program"),
    ("drawn", "Drawn at random by the labelling queue"),
    ("in_order", "Next in order in the labelling queue"),
    ("hard", "Handed out as hard by the labelling queue"),
    ("picked", "Picked out from the unlabelled examples"),
    ("checked", "Reviewed in the inbox's random sample"),
    ("reviewed", "Reviewed elsewhere in the inbox"),
]


class Migration(migrations.Migration):
    dependencies = [("classifier", "0029_require_conversations")]

    operations = [
        migrations.AlterField(
            model_name="example",
            name="origin",
            field=models.CharField(choices=ORIGINS, db_default="imported", default="imported", max_length=10),
        ),
        migrations.AlterField(
            model_name="handout", name="origin", field=models.CharField(choices=ORIGINS, max_length=10)
        ),
    ]

"""Remembers that a dial was turned off, and lets every process's cache be emptied."""

from django.apps.registry import Apps
from django.db import migrations, models


def keep_dials_off(apps: Apps, schema_editor: object) -> None:
    """An uploaded model that answers without its live version's own threshold has had its dial turned off."""
    turned_off = apps.get_model("classifier", "Classifier").objects.filter(threshold=0, live__threshold__gt=0)
    turned_off.update(dial_off_through=models.F("last_number"))


class Migration(migrations.Migration):

    dependencies = [
        ('classifier', '0003_receipts'),
    ]

    operations = [
        migrations.AddField(
            model_name='classifier',
            name='dial_off_through',
            field=models.PositiveIntegerField(default=0, help_text='Uploaded versions up to this number have had their own threshold turned off.'),
        ),
        migrations.AddField(
            model_name='version',
            name='cache_generation',
            field=models.PositiveIntegerField(default=0, help_text="Raised to empty every process's cache."),
        ),
        migrations.RunPython(keep_dials_off, migrations.RunPython.noop),
    ]

"""Mark the datasets that already have more than one question, or one with several labels."""

from typing import Any

from django.db import migrations


def mark(apps: Any, schema_editor: Any) -> None:
    others = apps.get_model("classifier", "Question").objects.filter(holds_names=False)
    apps.get_model("classifier", "Dataset").objects.filter(pk__in=others.values("dataset")).update(is_simple=False)


class Migration(migrations.Migration):
    dependencies = [("classifier", "0040_verdicts")]
    operations = [migrations.RunPython(mark, migrations.RunPython.noop)]

"""Have each stored job that can still run know its model by identity."""

from typing import Any

from django.db import migrations

GONE = 0  # the identity of no model


def identify(apps: Any, schema_editor: Any) -> None:
    jobs = apps.get_model("classifier", "Job").objects.filter(kind__in=["train", "load_model"])
    for job in jobs.exclude(state="done"):
        if job.classifier_id is not None:
            job.params["model"] = job.classifier_id
        elif job.message.startswith("The model “") and job.message.endswith("” was deleted."):
            job.params["model"] = GONE
        job.save(update_fields=["params"])


class Migration(migrations.Migration):
    dependencies = [("classifier", "0013_automatic_retraining")]

    operations = [migrations.RunPython(identify, migrations.RunPython.noop)]

from typing import Any

from django.db import migrations
from django.db.models import F


def restart_split_jobs(apps: Any, schema_editor: Any) -> None:
    """Shards pass each other files in their own release's format, so a job that was split starts afresh."""
    Job = apps.get_model("classifier", "Job")
    split = Job.objects.filter(state__in=["queued", "running", "waiting"], shards__isnull=False)
    ids = list(split.values_list("pk", flat=True).distinct())
    Job.objects.filter(parent__in=ids).delete()
    Job.objects.filter(pk__in=ids).update(state="queued", attempt=F("attempt") + 1, sent=None, step="", progress=0.0)


class Migration(migrations.Migration):
    dependencies = [("classifier", "0007_identify_stored_labels")]
    operations = [migrations.RunPython(restart_split_jobs, migrations.RunPython.noop)]

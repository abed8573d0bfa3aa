"""Each version's vectors become its dataset's, but for those of examples since edited or deleted."""

from typing import Any

from django.db import migrations
from django.db.models import Exists, OuterRef


def move_vectors(apps: Any, schema_editor: Any) -> None:
    Example, TextVector, Version = (
        apps.get_model("classifier", name) for name in ("Example", "TextVector", "Version")
    )
    versions = Version.objects.filter(pruned=False, revision__isnull=False, classifier__dataset__isnull=False)
    for version in versions.select_related("classifier").only("revision", "classifier__dataset"):
        dataset = version.classifier.dataset_id
        rows = Example.objects.filter(dataset=dataset, number=OuterRef("number"))
        successors = rows.filter(cells_json=OuterRef("cells_json"), retired=None)
        changed = rows.filter(~Exists(successors), retired__gt=version.revision)
        moved = TextVector.objects.filter(dataset=dataset, digest=OuterRef("digest"))
        wanted = version.vectors.filter(Exists(rows), ~Exists(changed), ~Exists(moved))
        vectors = {
            digest: TextVector(dataset_id=dataset, digest=digest, number=number, vector=vector)
            for digest, number, vector in wanted.values_list("digest", "number", "vector")
        }
        TextVector.objects.bulk_create(vectors.values(), batch_size=500)


class Migration(migrations.Migration):
    dependencies = [("classifier", "0035_text_vectors")]

    operations = [
        migrations.RunPython(move_vectors, migrations.RunPython.noop),
        migrations.RemoveField(model_name="examplevector", name="vector"),
    ]

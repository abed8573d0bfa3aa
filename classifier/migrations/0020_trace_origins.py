"""Give each stored example the origin that its history suggests. Those that it says nothing of were imported."""

from typing import Any

from django.db import migrations
from django.db.models import Exists, F, Min, OuterRef


def trace(apps: Any, schema_editor: Any) -> None:
    for dataset in apps.get_model("classifier", "Dataset").objects.all():
        trace_dataset(apps, dataset)


def trace_dataset(apps: Any, dataset: Any) -> None:
    rows = apps.get_model("classifier", "Example").objects.filter(dataset=dataset)
    versions = apps.get_model("classifier", "Version").objects.filter(classifier__dataset=dataset)
    messages = apps.get_model("classifier", "Submission").objects.filter(classifier__dataset=dataset)

    def made_by(changes: Any) -> Any:
        return rows.filter(added__in=changes.values("revision"))

    def mark(numbers: Any, origin: str) -> None:
        rows.filter(number__in=numbers).update(origin=origin)

    mark(made_by(dataset.changes.filter(kind="add")).values("number"), "typed")
    mark(messages.filter(spot_check=False).values("example_number"), "reviewed")
    mark(messages.filter(spot_check=True).values("example_number"), "checked")

    # Adding 0 hides the index on `retired`, through which each row would scan a whole revision.
    earlier = rows.filter(number=OuterRef("number")).alias(until=F("retired") + 0)
    was_unlabelled = Exists(earlier.filter(until=OuterRef("added"), label=None))

    def first_labelled_by(changes: Any) -> Any:
        return made_by(changes).exclude(label=None).filter(was_unlabelled).values("number")

    mark(first_labelled_by(dataset.changes.filter(kind__in=["relabel", "edit"])), "picked")

    # The queue labelled one at a time: in order until there was a model, and then the hardest first.
    singly = dataset.changes.filter(kind="relabel", size=1)
    mark(first_labelled_by(singly), "in_order")
    first_training = versions.aggregate(revision=Min("revision"))["revision"]
    if first_training is not None:
        mark(first_labelled_by(singly.filter(revision__gt=first_training)), "hard")


class Migration(migrations.Migration):
    dependencies = [("classifier", "0019_origin_of_examples")]

    operations = [migrations.RunPython(trace, migrations.RunPython.noop)]

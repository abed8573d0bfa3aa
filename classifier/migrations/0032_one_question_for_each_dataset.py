"""Give each dataset one question, which takes over its labels, its models and the name of its label column."""

from typing import Any

from django.db import migrations


def fill(apps: Any, schema_editor: Any) -> None:
    for dataset in apps.get_model("classifier", "Dataset").objects.order_by("pk"):
        question = dataset.questions.create(
            name=dataset.label_column,
            holds_names=True,
            answered=dataset.size - dataset.unlabelled,
            unanswered=dataset.unlabelled,
        )
        apps.get_model("classifier", "Label").objects.filter(dataset=dataset).update(question=question)
        dataset.classifiers.update(question=question)
        dataset.changes.filter(details__has_key="labels").update(question=question)
        _take_over_renames(question)


def _take_over_renames(question: Any) -> None:
    """A rename of the label's column was stored as an edit of the column at the place None."""
    names = []
    for change in question.dataset.changes.filter(details__has_key="edits", is_open=False).order_by("revision"):
        edits = change.details["edits"]
        if renames := [[question.pk, *rest] for place, *rest in edits if place is None]:
            change.details |= {"questions": renames, "edits": [each for each in edits if each[0] is not None]}
            change.save(update_fields=["details"])
            names += [before for _, _, before, _ in renames]
    question.former_names = [name for name in dict.fromkeys(names) if name != question.name]
    question.save(update_fields=["former_names"])


def empty(apps: Any, schema_editor: Any) -> None:
    for question in apps.get_model("classifier", "Question").objects.filter(holds_names=True):
        question.labels.update(dataset=question.dataset)
        datasets = apps.get_model("classifier", "Dataset").objects.filter(pk=question.dataset_id)
        datasets.update(label_column=question.name, unlabelled=question.unanswered)


class Migration(migrations.Migration):
    dependencies = [("classifier", "0031_questions")]
    operations = [migrations.RunPython(fill, empty)]

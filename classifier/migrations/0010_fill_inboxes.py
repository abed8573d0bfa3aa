"""Give each form's model an inbox, and each submission its model, its tray and its labels by identity."""

import unicodedata
from email.utils import parseaddr
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import migrations
from django.db.models import F

ROWS_PER_WRITE = 500
SENDER_NAMES = {
    *("email", "emailaddress", "youremail", "youremailaddress"),
    *("reply", "replyaddress", "replyto", "from", "sender"),
}
UNSEEN = dict.fromkeys(map(ord, "\u00ad\u200b\u2060\ufeff"))


def fill(apps: Any, schema_editor: Any) -> None:
    for form in apps.get_model("classifier", "PublicForm").objects.select_related("classifier"):
        model = form.classifier
        apps.get_model("classifier", "Inbox").objects.create(classifier=model, sorted_by_id=model.live_id)
        submissions = form.submissions.all()
        submissions.update(classifier=model)
        identify_labels(apps, model, submissions)
        describe(submissions, schema_editor.connection)


def identify_labels(apps: Any, model: Any, submissions: Any) -> None:
    owner = {"dataset_id": model.dataset_id} if model.dataset_id else {"classifier_id": model.pk}
    labels = apps.get_model("classifier", "Label").objects.filter(**owner)

    def named(name: str) -> int:
        rows = labels.filter(name=name).order_by("pk")
        found = rows.filter(successor=None).first() or rows.last()
        declared = model.dataset_id is None
        return (found or labels.create(**owner, name=name, colour=labels.count(), declared=declared)).pk

    predictions = submissions.exclude(predicted=None)
    for version_id in set(predictions.values_list("version", flat=True)):
        version = model.versions.filter(pk=version_id).first()
        learnt = dict(zip(version.model_json["labels"], version.label_ids, strict=False)) if version else {}
        by_version = predictions.filter(version=version_id)
        for name in set(by_version.values_list("predicted", flat=True)):
            by_version.filter(predicted=name).update(predicted_label=learnt.get(name) or named(name))

    sure = submissions.filter(label=None, status="ok")
    sure.update(tray="new", sorted_label=F("predicted_label"), decided_by="model", settled=F("created"))
    for name in set(submissions.exclude(label=None).values_list("label", flat=True)):
        reviewed = submissions.filter(label=name)
        reviewed.update(tray="reviewed", sorted_label=named(name), decided_by="person", settled=F("created"))


def describe(submissions: Any, connection: Any) -> None:
    """Of an answer, only the leader and its probability were stored."""
    as_json = submissions.model._meta.get_field("order").get_db_prep_save
    sql = 'UPDATE classifier_submission SET "order" = %s, search_text = %s, sender = %s, answer = %s WHERE id = %s'
    read = ("pk", "fields", "extras", "status", "predicted", "probability", "version__number")
    last = 0
    while rows := list(submissions.filter(pk__gt=last).order_by("pk").values_list(*read)[:ROWS_PER_WRITE]):
        changes = []
        for pk, fields, extras, status, predicted, probability, version in rows:
            sent = [*fields.items(), *extras.items()]
            answer = {
                "version": version,
                "label": predicted,
                "status": status,
                "probabilities": {predicted: probability} if predicted else {},
                "ignored": [],
                "familiar": None,
            }
            changes.append(
                (
                    as_json([name for name, _ in sent], connection),
                    "\n".join(even_out(text) for _, text in sent),
                    next(filter(None, (address(name, text) for name, text in sent)), ""),
                    None if status == "waiting" else as_json(answer, connection),
                    pk,
                )
            )
        with connection.cursor() as cursor:
            cursor.executemany(sql, changes)
        last = rows[-1][0]


def even_out(text: str) -> str:
    folded = unicodedata.normalize("NFKC", text.translate(UNSEEN)).casefold()
    return " ".join(folded.replace("’", "'").split())


def address(name: str, text: str) -> str:
    if "".join(filter(str.isalpha, name.casefold())) not in SENDER_NAMES or len(text) > 254:
        return ""
    found = parseaddr(text)[1]
    try:
        validate_email(found)
    except ValidationError:
        return ""
    return found


class Migration(migrations.Migration):
    dependencies = [("classifier", "0009_inbox_of_the_model")]

    operations = [migrations.RunPython(fill)]

"""Give each stored message a conversation of its own. Message-IDs were not kept, so none can be joined."""

from typing import Any

from django.core.management.color import no_style
from django.db import migrations
from django.db.models import F


def fill(apps: Any, schema_editor: Any) -> None:
    schema_editor.execute(
        "INSERT INTO classifier_conversation (id, classifier_id, is_split_off, held_by_id, held_until) "
        "SELECT id, classifier_id, FALSE, held_by_id, held_until FROM classifier_submission"
    )
    apps.get_model("classifier", "Submission").objects.update(conversation=F("pk"))
    conversations = apps.get_model("classifier", "Conversation")
    for statement in schema_editor.connection.ops.sequence_reset_sql(no_style(), [conversations]):
        schema_editor.execute(statement)


def empty(apps: Any, schema_editor: Any) -> None:
    apps.get_model("classifier", "Submission").objects.update(conversation=None)
    schema_editor.execute("DELETE FROM classifier_conversation")


class Migration(migrations.Migration):
    dependencies = [("classifier", "0027_conversations")]
    operations = [migrations.RunPython(fill, empty)]

"""Give each example the sender and the digest of the message that it came from, if that is still stored."""

from typing import Any

from django.db import migrations
from django.db.models.functions import Substr


def fill(apps: Any, schema_editor: Any) -> None:
    messages = apps.get_model("classifier", "Submission").objects
    examples = apps.get_model("classifier", "Example").objects
    # A mail's external id was its digest, unless a caller chose one.
    messages.filter(external_id__regex="^mail-[0-9a-f]{64}$").update(mail_digest=Substr("external_id", 6))
    taught = messages.filter(example_number__isnull=False, classifier__dataset__isnull=False)
    rows = taught.values_list("classifier__dataset", "example_number", "sender", "extras", "mail_digest")
    for dataset, number, address, extras, digest in rows.iterator(200):
        sender = ", ".join(dict.fromkeys(filter(None, [extras.get("From"), address])))
        examples.filter(dataset=dataset, number=number).update(sender=sender or None, message_digest=digest)


class Migration(migrations.Migration):
    dependencies = [("classifier", "0023_erased_mail_tokens_and_pause")]

    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]

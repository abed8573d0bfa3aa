"""Hand-outs and skips belong to a question. Those so far were made for their dataset's oldest."""

from typing import Any

from django.conf import settings
from django.db import migrations, models


def give_to_the_oldest_question(apps: Any, schema_editor: Any) -> None:
    questions = apps.get_model("classifier", "Question").objects
    oldest = questions.filter(dataset=models.OuterRef("dataset")).order_by("pk").values("pk")[:1]
    for name in ("Handout", "Skip"):
        apps.get_model("classifier", name).objects.update(question=models.Subquery(oldest))


def key_to(model: str, **options: Any) -> Any:
    return models.ForeignKey(on_delete=models.CASCADE, related_name="+", to=model, **options)


class Migration(migrations.Migration):
    dependencies = [("classifier", "0037_keeps_for_each_label")]

    operations = [
        migrations.RemoveConstraint("handout", "one_handout_per_example"),
        migrations.RemoveConstraint("skip", "one_skip_per_example"),
        migrations.AddField("handout", "question", key_to("classifier.question", null=True)),
        migrations.AddField("skip", "question", key_to("classifier.question", null=True)),
        migrations.AddField("skip", "token", key_to("classifier.token", null=True, blank=True)),
        migrations.RunPython(give_to_the_oldest_question, migrations.RunPython.noop),
        migrations.AlterField("handout", "question", key_to("classifier.question")),
        migrations.AlterField("skip", "question", key_to("classifier.question")),
        migrations.AlterField("skip", "user", key_to(settings.AUTH_USER_MODEL, null=True, blank=True)),
        migrations.AddConstraint(
            "handout",
            models.UniqueConstraint("dataset", "number", "question", name="one_handout_per_question"),
        ),
        migrations.AddConstraint(
            "skip", models.UniqueConstraint("question", "user", "number", name="one_skip_per_person")
        ),
        migrations.AddConstraint(
            "skip", models.UniqueConstraint("question", "token", "number", name="one_skip_per_token")
        ),
    ]

from django.db import migrations, models


def _to_a_question(related_name: str, help_text: str = "") -> models.ForeignKey:
    return models.ForeignKey(
        "classifier.question", models.CASCADE, null=True, blank=True, related_name=related_name, help_text=help_text
    )


KINDS = ["import", "add", "edit", "relabel", "delete", "rename", "columns", "questions", "undo"]


class Migration(migrations.Migration):
    dependencies = [("classifier", "0030_random_sample_of_the_inbox")]

    operations = [
        migrations.CreateModel(
            name="Question",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(help_text="It heads the question's column in files.", max_length=200)),
                ("former_names", models.JSONField(blank=True, default=list, help_text="Programs may still send them.")),
                ("several", models.BooleanField(default=False, verbose_name="takes several labels")),
                ("holds_names", models.BooleanField(default=False, editable=False)),
                ("is_removed", models.BooleanField(default=False, verbose_name="removed")),
                ("answered", models.PositiveIntegerField(default=0)),
                ("unanswered", models.PositiveIntegerField(default=0)),
                ("dataset", models.ForeignKey("classifier.dataset", models.CASCADE, related_name="questions")),
            ],
            options={
                "ordering": ["pk"],
                "constraints": [
                    models.UniqueConstraint(
                        models.F("dataset"), condition=models.Q(holds_names=True), name="one_question_holds_names"
                    )
                ],
            },
        ),
        migrations.AddField("label", "question", _to_a_question("labels")),
        migrations.AddField("classifier", "question", _to_a_question("classifiers")),
        migrations.AddField(
            "change", "question", _to_a_question("+", help_text="Set if the change concerns only this one.")
        ),
        migrations.AlterField(
            "change", "kind", models.CharField(choices=[(kind, kind.title()) for kind in KINDS], max_length=20)
        ),
        migrations.AddField("example", "answers", models.JSONField(blank=True, null=True)),
    ]

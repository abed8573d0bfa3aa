import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("classifier", "0028_fill_conversations")]

    operations = [
        migrations.RemoveField(model_name="submission", name="held_by"),
        migrations.RemoveField(model_name="submission", name="held_until"),
        migrations.AlterField(
            model_name="submission",
            name="conversation",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="messages",
                to="classifier.conversation",
            ),
        ),
    ]

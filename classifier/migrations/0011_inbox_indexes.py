import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('classifier', '0010_fill_inboxes'),
    ]

    operations = [
        migrations.AlterField(
            model_name='submission',
            name='classifier',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='submissions', to='classifier.classifier', verbose_name='model'),
        ),
        migrations.AddIndex(
            model_name='submission',
            index=models.Index(fields=['classifier', 'id'], name='submissions_by_model'),
        ),
        migrations.AddIndex(
            model_name='submission',
            index=models.Index(fields=['classifier', 'tray', 'id'], name='submissions_by_tray'),
        ),
        migrations.AddIndex(
            model_name='submission',
            index=models.Index(fields=['classifier', 'tray', 'sorted_label', 'id'], name='submissions_by_label'),
        ),
        migrations.AddIndex(
            model_name='submission',
            index=models.Index(fields=['classifier', 'created', 'tray', 'status', 'sorted_label', 'predicted_label', 'rule_phrase', 'spot_check', 'settled'], name='submissions_by_time'),
        ),
        migrations.AddIndex(
            model_name='submission',
            index=models.Index(condition=models.Q(('status', 'waiting')), fields=['id'], name='waiting_submissions'),
        ),
        migrations.AddIndex(
            model_name='submission',
            index=models.Index(condition=models.Q(('spot_check', True)), fields=['classifier', 'tray', 'spot_check', 'id'], name='submissions_to_check'),
        ),
        migrations.AddIndex(
            model_name='submission',
            index=models.Index(condition=models.Q(('familiar', False)), fields=['classifier', 'id'], name='unfamiliar_submissions'),
        ),
        migrations.AddIndex(
            model_name='submission',
            index=models.Index(condition=models.Q(('example_number__isnull', False)), fields=['classifier', 'example_number'], name='submissions_by_example'),
        ),
        migrations.AddConstraint(
            model_name='submission',
            constraint=models.UniqueConstraint(condition=models.Q(('external_id__isnull', False)), fields=('classifier', 'external_id'), name='one_submission_per_external_id'),
        ),
    ]

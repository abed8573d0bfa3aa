import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('classifier', '0032_one_question_for_each_dataset'),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name='label',
            name='one_label_per_name',
        ),
        migrations.RemoveField(
            model_name='dataset',
            name='label_column',
        ),
        migrations.RemoveField(
            model_name='dataset',
            name='unlabelled',
        ),
        migrations.RemoveField(
            model_name='label',
            name='dataset',
        ),
        migrations.AlterField(
            model_name='label',
            name='classifier',
            field=models.ForeignKey(blank=True, help_text='In place of the question, for a model that was uploaded.', null=True, on_delete=django.db.models.deletion.CASCADE, related_name='own_labels', to='classifier.classifier', verbose_name='model'),
        ),
        migrations.AlterField(
            model_name='label',
            name='colour',
            field=models.PositiveIntegerField(help_text="Counts the question's labels from 0, as they appeared."),
        ),
        migrations.AddConstraint(
            model_name='label',
            constraint=models.UniqueConstraint(models.F('question'), models.F('name'), condition=models.Q(('successor', None)), name='one_label_per_name'),
        ),
    ]

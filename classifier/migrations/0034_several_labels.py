import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('classifier', '0033_labels_of_questions'),
    ]

    operations = [
        migrations.AddField(
            model_name='wordcount',
            name='weights',
            field=models.BinaryField(blank=True, help_text="Each label's, where there can be several.", null=True),
        ),
        migrations.CreateModel(
            name='LabelEvaluation',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('label', models.CharField(help_text='As the version calls it.', max_length=200)),
                ('report', models.JSONField()),
                ('outcomes', models.BinaryField(help_text='Parquet, a row per example.')),
                ('evaluation', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='parts', to='classifier.evaluation')),
            ],
        ),
    ]

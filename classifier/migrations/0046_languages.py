from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('classifier', '0045_starting_from_a_pile'),
    ]

    operations = [
        migrations.AddField(
            model_name='delivery',
            name='language',
            field=models.CharField(blank=True, max_length=10, null=True),
        ),
        migrations.AddField(
            model_name='destination',
            name='languages',
            field=models.JSONField(blank=True, help_text='A message needs one of these.', null=True),
        ),
        migrations.AddField(
            model_name='rule',
            name='languages',
            field=models.JSONField(blank=True, help_text='It needs one of these.', null=True),
        ),
        migrations.AddField(
            model_name='submission',
            name='language',
            field=models.CharField(blank=True, help_text='Its ISO 639 code, or unknown.', max_length=10, null=True),
        ),
    ]

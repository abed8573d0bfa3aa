import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('classifier', '0008_restart_split_jobs'),
    ]

    operations = [
        migrations.CreateModel(
            name='Inbox',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('on_hold', models.BooleanField(default=False, help_text='The model is not yet right often enough, so its answers wait in Unsure.')),
                ('keep_days', models.PositiveIntegerField(blank=True, help_text='Older messages are deleted. Blank keeps them all.', null=True)),
                ('created', models.DateTimeField(auto_now_add=True)),
                ('sort_again_below', models.PositiveBigIntegerField(default=0, help_text='The unsure messages with a lower id have yet to be sorted again.')),
                ('followed_revision', models.PositiveIntegerField(default=0, help_text='Messages have the labels that their examples had at this revision.')),
            ],
            options={
                'verbose_name_plural': 'inboxes',
            },
        ),
        migrations.CreateModel(
            name='Rule',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('position', models.PositiveIntegerField(help_text='Of the rules that match, the first decides.')),
                ('phrases', models.JSONField()),
                ('created', models.DateTimeField(auto_now_add=True)),
            ],
            options={
                'ordering': ['position', 'pk'],
            },
        ),
        migrations.RemoveIndex(
            model_name='submission',
            name='submissions_by_tray',
        ),
        migrations.RemoveIndex(
            model_name='submission',
            name='submissions_by_time',
        ),
        migrations.RemoveIndex(
            model_name='submission',
            name='waiting_submissions',
        ),
        migrations.AddField(
            model_name='publicform',
            name='inputs',
            field=models.JSONField(blank=True, default=list, help_text="In order: each input's name, its title and if it is required."),
        ),
        migrations.AddField(
            model_name='publicform',
            name='reply_field',
            field=models.TextField(blank=True, help_text='The input for the reply address. If null, its name tells.', null=True),
        ),
        migrations.AddField(
            model_name='submission',
            name='answer',
            field=models.JSONField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name='submission',
            name='classifier',
            field=models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='submissions', to='classifier.classifier', verbose_name='model'),
        ),
        migrations.AddField(
            model_name='submission',
            name='decided_by',
            field=models.CharField(blank=True, choices=[('model', 'Model'), ('rule', 'Rule'), ('person', 'Person')], max_length=10, null=True),
        ),
        migrations.AddField(
            model_name='submission',
            name='external_id',
            field=models.CharField(blank=True, max_length=255, null=True),
        ),
        migrations.AddField(
            model_name='submission',
            name='familiar',
            field=models.BooleanField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name='submission',
            name='held_by',
            field=models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name='submission',
            name='held_until',
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name='submission',
            name='order',
            field=models.JSONField(blank=True, default=list, help_text="The names as they came. PostgreSQL reorders an object's keys."),
        ),
        migrations.AddField(
            model_name='submission',
            name='predicted_label',
            field=models.ForeignKey(blank=True, db_constraint=False, db_index=False, help_text='The identity of the predicted label.', null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='classifier.label'),
        ),
        migrations.AddField(
            model_name='submission',
            name='rule_phrase',
            field=models.CharField(blank=True, help_text='What a rule found in it.', max_length=200),
        ),
        migrations.AddField(
            model_name='submission',
            name='search_text',
            field=models.TextField(blank=True, help_text='Every value, with case and spacing evened out.'),
        ),
        migrations.AddField(
            model_name='submission',
            name='sender',
            field=models.CharField(blank=True, max_length=254, verbose_name='reply address'),
        ),
        migrations.AddField(
            model_name='submission',
            name='settled',
            field=models.DateTimeField(blank=True, help_text='When it left Unsure, or passed it by.', null=True),
        ),
        migrations.AddField(
            model_name='submission',
            name='sorted_label',
            field=models.ForeignKey(blank=True, db_constraint=False, db_index=False, help_text='None while it is unsure.', null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='classifier.label'),
        ),
        migrations.AddField(
            model_name='submission',
            name='source',
            field=models.CharField(choices=[('form', 'Form'), ('api', 'API'), ('mailbox', 'Mailbox')], default='form', max_length=10),
        ),
        migrations.AddField(
            model_name='submission',
            name='spot_check',
            field=models.BooleanField(default=False, help_text='It was picked at random for checking.'),
        ),
        migrations.AddField(
            model_name='submission',
            name='tray',
            field=models.CharField(choices=[('unsure', 'Unsure'), ('new', 'Sorted'), ('reviewed', 'Reviewed'), ('done', 'Done'), ('caught', 'Robot trap')], default='unsure', max_length=10),
        ),
        migrations.AlterField(
            model_name='submission',
            name='form',
            field=models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='submissions', to='classifier.publicform'),
        ),
        migrations.AlterField(
            model_name='submission',
            name='status',
            field=models.CharField(default='waiting', help_text="The answer's, or waiting or caught.", max_length=20),
        ),
        migrations.AddField(
            model_name='inbox',
            name='classifier',
            field=models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='inbox', to='classifier.classifier', verbose_name='model'),
        ),
        migrations.AddField(
            model_name='inbox',
            name='sorted_by',
            field=models.ForeignKey(blank=True, help_text='When another version is live, the Unsure tray is sorted again.', null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='classifier.version'),
        ),
        migrations.AddField(
            model_name='rule',
            name='classifier',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='rules', to='classifier.classifier', verbose_name='model'),
        ),
        migrations.AddField(
            model_name='rule',
            name='created_by',
            field=models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name='rule',
            name='label',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='classifier.label'),
        ),
    ]

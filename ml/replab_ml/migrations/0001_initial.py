import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('datasets', '0001_initial'),
        ('jobs', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Sweep',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('method', models.CharField(max_length=80)),
                ('title', models.CharField(max_length=200)),
                ('release', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='sweeps', to='datasets.release')),
            ],
        ),
        migrations.CreateModel(
            name='Run',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('trained', 'Trained on this release'), ('evaluated', 'Trained on other data'), ('uploaded', 'Ran elsewhere')], default='trained', max_length=10)),
                ('method', models.CharField(max_length=80)),
                ('variant', models.CharField(blank=True, help_text='What sets it apart from the defaults.', max_length=300)),
                ('settings', models.JSONField(default=dict)),
                ('seed', models.PositiveIntegerField(default=0)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('device', models.CharField(blank=True, max_length=200)),
                ('versions', models.JSONField(default=dict)),
                ('history', models.JSONField(default=dict, help_text="Each epoch's figures, by the epoch's number.")),
                ('log', models.TextField(blank=True)),
                ('checkpoint', models.CharField(blank=True, max_length=64)),
                ('model', models.CharField(blank=True, db_index=True, max_length=64)),
                ('training_seconds', models.FloatField(null=True)),
                ('scores', models.JSONField(default=dict, help_text='By protocol: `all`, `usable` and `actions`.')),
                ('results', models.CharField(blank=True, help_text="Each test clip's predictions.", max_length=64)),
                ('pictures', models.CharField(blank=True, help_text="Each test clip's curve and matrix.", max_length=64)),
                ('frames_per_second', models.FloatField(null=True)),
                ('seen_clips', models.PositiveIntegerField(help_text='Test clips that it was also trained on.', null=True)),
                ('created_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('job', models.OneToOneField(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='jobs.job')),
                ('release', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='runs', to='datasets.release')),
                ('trained_on', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='datasets.release')),
                ('sweep', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='runs', to='ml.sweep')),
            ],
            options={
                'ordering': ['-pk'],
            },
        ),
    ]

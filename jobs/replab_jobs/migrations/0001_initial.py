from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
    ]

    operations = [
        migrations.CreateModel(
            name='Worker',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200, unique=True)),
                ('queues', models.JSONField()),
                ('device', models.CharField(max_length=200)),
                ('seen_at', models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name='Job',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(max_length=40)),
                ('queue', models.CharField(max_length=20)),
                ('title', models.TextField()),
                ('payload', models.JSONField(default=dict)),
                ('scope', models.CharField(db_index=True, help_text='Opaque here; callers check it for permission.', max_length=80)),
                ('key', models.CharField(blank=True, help_text='At most one active job has each key.', max_length=200)),
                ('state', models.CharField(choices=[('queued', 'Waiting'), ('running', 'Running'), ('done', 'Done'), ('failed', 'Failed'), ('cancelled', 'Cancelled')], default='queued', max_length=10)),
                ('progress', models.FloatField(default=0)),
                ('step', models.TextField(blank=True)),
                ('result', models.JSONField(null=True)),
                ('error', models.TextField(blank=True)),
                ('claim', models.PositiveIntegerField(default=0, help_text='Rises with each claim, to shut out older ones.')),
                ('crashes', models.PositiveIntegerField(default=0)),
                ('dismissed', models.BooleanField(default=False)),
                ('worker', models.CharField(blank=True, max_length=200)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('not_before', models.DateTimeField(null=True)),
                ('sent_at', models.DateTimeField(null=True)),
                ('started_at', models.DateTimeField(null=True)),
                ('heartbeat_at', models.DateTimeField(null=True)),
                ('finished_at', models.DateTimeField(null=True)),
            ],
            options={
                'indexes': [models.Index(fields=['state', 'queue'], name='jobs_job_state_092962_idx'), models.Index(fields=['state', 'scope'], name='jobs_job_state_dc5397_idx')],
                'constraints': [models.UniqueConstraint(condition=models.Q(('state__in', ('queued', 'running')), models.Q(('key', ''), _negated=True)), fields=('key',), name='one_active_job_per_key')],
            },
        ),
    ]

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('jobs', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Action',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=80)),
                ('pose1', models.CharField(blank=True, max_length=200, verbose_name='pose I')),
                ('pose2', models.CharField(blank=True, max_length=200, verbose_name='pose II')),
                ('spellings', models.JSONField(default=list)),
            ],
            options={
                'ordering': ['name'],
            },
        ),
        migrations.CreateModel(
            name='Clip',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('split', models.CharField(choices=[('train', 'train'), ('valid', 'valid'), ('test', 'test')], default='train', max_length=5)),
                ('name', models.CharField(max_length=255)),
                ('occurrence', models.PositiveIntegerField(default=0)),
                ('spelling', models.CharField(blank=True, help_text='The action, as its import spelled it.', max_length=80)),
                ('imported_as', models.CharField(blank=True, help_text='The split and occurrence of its row, such as train:0.', max_length=20)),
                ('state', models.CharField(choices=[('todo', 'To label'), ('draft', 'In progress'), ('submitted', 'In review'), ('accepted', 'Accepted'), ('skipped', 'Skipped'), ('rejected', 'Rejected')], default='todo', max_length=10)),
                ('note', models.TextField(blank=True, help_text='Why it was skipped or rejected.')),
                ('labels', models.JSONField(help_text='The accepted labels.', null=True)),
                ('count', models.PositiveIntegerField(help_text="The accepted labels' count, for lists.", null=True)),
                ('source', models.JSONField(null=True)),
                ('youtube_id', models.CharField(blank=True, max_length=11)),
                ('poses', models.CharField(blank=True, help_text="Imported, or else the video's.", max_length=64)),
                ('key_poses', models.CharField(blank=True, max_length=64)),
                ('frame_count', models.PositiveIntegerField(default=0, help_text="The video's, or else the poses'.")),
                ('action', models.ForeignKey(null=True, on_delete=django.db.models.deletion.RESTRICT, related_name='clips', to='datasets.action')),
            ],
        ),
        migrations.CreateModel(
            name='Dataset',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=80, unique=True)),
                ('description', models.TextField(blank=True)),
                ('credit', models.TextField(blank=True, help_text='Who made the videos and labels.')),
                ('licence', models.CharField(blank=True, max_length=200)),
                ('synthetic', models.BooleanField(default=False)),
                ('official_split', models.BooleanField(default=False, help_text='Every clip is in the split that its published source gave it.')),
                ('created_at', models.DateTimeField(auto_now_add=True)),
            ],
            options={
                'ordering': ['name'],
            },
        ),
        migrations.CreateModel(
            name='DownloadGate',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('opens_at', models.DateTimeField()),
                ('pause', models.TextField(blank=True, help_text='Why it is shut for longer than the usual gap.')),
                ('strikes', models.PositiveIntegerField(default=0, help_text='Failures in a row, for backing off.')),
            ],
        ),
        migrations.CreateModel(
            name='PoseFacts',
            fields=[
                ('sha256', models.CharField(max_length=64, primary_key=True, serialize=False)),
                ('frames', models.PositiveIntegerField()),
                ('found', models.PositiveIntegerField()),
                ('gap_start', models.PositiveIntegerField()),
                ('gap_length', models.PositiveIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name='Video',
            fields=[
                ('sha256', models.CharField(max_length=64, primary_key=True, serialize=False)),
                ('proxy', models.CharField(blank=True, help_text='Empty until the video is prepared.', max_length=64)),
                ('poster', models.CharField(blank=True, max_length=64)),
                ('thumbnails', models.CharField(blank=True, max_length=64)),
                ('sheet', models.JSONField(default=dict, help_text='How the thumbnails are laid out.')),
                ('poses', models.CharField(blank=True, max_length=64)),
                ('frame_count', models.PositiveIntegerField(default=0)),
                ('width', models.PositiveIntegerField(default=0)),
                ('height', models.PositiveIntegerField(default=0)),
                ('rate', models.FloatField(default=0, help_text='The proxy shows frame i at time i / rate.')),
                ('created_at', models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name='ApiToken',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=80)),
                ('digest', models.CharField(max_length=64, unique=True)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='api_tokens', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='Download',
            fields=[
                ('clip', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='download', serialize=False, to='datasets.clip')),
                ('state', models.CharField(choices=[('waiting', 'Waiting'), ('gone', 'Gone'), ('blocked', 'Blocked'), ('failed', 'Failed')], db_index=True, default='waiting', max_length=10)),
                ('reason', models.TextField(blank=True)),
                ('attempts', models.PositiveIntegerField(default=0)),
                ('checked_at', models.DateTimeField(null=True)),
            ],
        ),
        migrations.AddField(
            model_name='clip',
            name='dataset',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='clips', to='datasets.dataset'),
        ),
        migrations.CreateModel(
            name='Audit',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('overview', models.JSONField(default=list, help_text='Sentences about the dataset as a whole.')),
                ('finished_at', models.DateTimeField(auto_now=True)),
                ('dataset', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='audit', to='datasets.dataset')),
            ],
        ),
        migrations.AddField(
            model_name='action',
            name='dataset',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='actions', to='datasets.dataset'),
        ),
        migrations.CreateModel(
            name='Finding',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('code', models.CharField(db_index=True, max_length=40)),
                ('message', models.TextField()),
                ('clip', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='findings', to='datasets.clip')),
            ],
        ),
        migrations.CreateModel(
            name='Invitation',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('role', models.CharField(choices=[('viewer', 'Viewer'), ('labeller', 'Labeller'), ('reviewer', 'Reviewer'), ('owner', 'Owner')], max_length=10)),
                ('digest', models.CharField(max_length=64, unique=True)),
                ('expires_at', models.DateTimeField()),
                ('dataset', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='invitations', to='datasets.dataset')),
            ],
        ),
        migrations.CreateModel(
            name='Member',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('role', models.CharField(choices=[('viewer', 'Viewer'), ('labeller', 'Labeller'), ('reviewer', 'Reviewer'), ('owner', 'Owner')], max_length=10)),
                ('dataset', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='members', to='datasets.dataset')),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='memberships', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='Release',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.PositiveIntegerField()),
                ('sha256', models.CharField(max_length=64)),
                ('clip_ids', models.JSONField(help_text="The live clip that each of the manifest's clips came from.")),
                ('summary', models.JSONField(default=dict)),
                ('official_split', models.BooleanField(default=False)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('created_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('dataset', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='releases', to='datasets.dataset')),
            ],
            options={
                'ordering': ['-number'],
            },
        ),
        migrations.CreateModel(
            name='Export',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('format', models.CharField(max_length=30)),
                ('videos', models.BooleanField(default=False)),
                ('key_frames', models.BooleanField(default=False)),
                ('all_actions', models.BooleanField(default=False)),
                ('sha256', models.CharField(blank=True, help_text='Empty until the archive is made.', max_length=64)),
                ('size', models.PositiveBigIntegerField(default=0)),
                ('notes', models.JSONField(default=list, help_text='What the format could not hold.')),
                ('job', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='jobs.job')),
                ('release', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='exports', to='datasets.release')),
            ],
            options={
                'ordering': ['-pk'],
            },
        ),
        migrations.CreateModel(
            name='Upload',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('files', models.JSONField(default=list, help_text="Each file's `name`, and where it is `stored`.")),
                ('options', models.JSONField(default=dict)),
                ('report', models.JSONField(help_text='The preview, and after the import what it did.', null=True)),
                ('imported', models.BooleanField(default=False)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('dataset', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='uploads', to='datasets.dataset')),
                ('job', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='jobs.job')),
            ],
            options={
                'ordering': ['-pk'],
            },
        ),
        migrations.AddField(
            model_name='clip',
            name='video',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='clips', to='datasets.video'),
        ),
        migrations.CreateModel(
            name='YouTubeVideo',
            fields=[
                ('youtube_id', models.CharField(max_length=11, primary_key=True, serialize=False)),
                ('video', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='datasets.video')),
            ],
        ),
        migrations.AddConstraint(
            model_name='action',
            constraint=models.UniqueConstraint(fields=('dataset', 'name'), name='one_action_per_name'),
        ),
        migrations.AddConstraint(
            model_name='member',
            constraint=models.UniqueConstraint(fields=('dataset', 'user'), name='one_role_per_dataset'),
        ),
        migrations.AddConstraint(
            model_name='release',
            constraint=models.UniqueConstraint(fields=('dataset', 'number'), name='one_release_per_number'),
        ),
        migrations.AddConstraint(
            model_name='export',
            constraint=models.UniqueConstraint(fields=('release', 'format', 'videos', 'key_frames', 'all_actions'), name='one_export_per_choice'),
        ),
        migrations.AddIndex(
            model_name='clip',
            index=models.Index(fields=['dataset', 'state'], name='datasets_cl_dataset_a951a2_idx'),
        ),
        migrations.AddIndex(
            model_name='clip',
            index=models.Index(fields=['dataset', 'youtube_id'], name='datasets_cl_dataset_592989_idx'),
        ),
        migrations.AddIndex(
            model_name='clip',
            index=models.Index(fields=['dataset', 'action', 'split', 'youtube_id', 'video'], name='datasets_cl_dataset_1c6b48_idx'),
        ),
        migrations.AddConstraint(
            model_name='clip',
            constraint=models.UniqueConstraint(fields=('dataset', 'split', 'name', 'occurrence'), name='one_clip_per_row'),
        ),
    ]

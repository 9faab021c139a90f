import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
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
            name='Action',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=80)),
                ('pose1', models.CharField(blank=True, max_length=200, verbose_name='pose I')),
                ('pose2', models.CharField(blank=True, max_length=200, verbose_name='pose II')),
                ('spellings', models.JSONField(default=list)),
                ('dataset', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='actions', to='datasets.dataset')),
            ],
            options={
                'ordering': ['name'],
            },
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
            name='Clip',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('split', models.CharField(choices=[('train', 'train'), ('valid', 'valid'), ('test', 'test')], default='train', max_length=5)),
                ('name', models.CharField(max_length=255)),
                ('occurrence', models.PositiveIntegerField(default=0)),
                ('spelling', models.CharField(blank=True, help_text='The action, as its import spelled it.', max_length=80)),
                ('state', models.CharField(choices=[('todo', 'To label'), ('draft', 'In progress'), ('submitted', 'In review'), ('accepted', 'Accepted'), ('skipped', 'Skipped'), ('rejected', 'Rejected')], default='todo', max_length=10)),
                ('note', models.TextField(blank=True, help_text='Why it was skipped or rejected.')),
                ('labels', models.JSONField(help_text='The accepted labels.', null=True)),
                ('count', models.PositiveIntegerField(help_text="The accepted labels' count, for lists.", null=True)),
                ('source', models.JSONField(null=True)),
                ('youtube_id', models.CharField(blank=True, db_index=True, max_length=11)),
                ('poses', models.CharField(blank=True, help_text="Imported, or else the video's.", max_length=64)),
                ('key_poses', models.CharField(blank=True, max_length=64)),
                ('frame_count', models.PositiveIntegerField(default=0, help_text="The video's, or else the poses'.")),
                ('action', models.ForeignKey(null=True, on_delete=django.db.models.deletion.RESTRICT, related_name='clips', to='datasets.action')),
                ('dataset', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='clips', to='datasets.dataset')),
                ('video', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='clips', to='datasets.video')),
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
        migrations.AddIndex(
            model_name='clip',
            index=models.Index(fields=['dataset', 'state'], name='datasets_cl_dataset_a951a2_idx'),
        ),
        migrations.AddConstraint(
            model_name='clip',
            constraint=models.UniqueConstraint(fields=('dataset', 'split', 'name', 'occurrence'), name='one_clip_per_row'),
        ),
    ]

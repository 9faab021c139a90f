import django.core.validators
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('datasets', '0001_initial'),
        ('ml', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Suggestion',
            fields=[
                ('clip', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='suggestion', serialize=False, to='datasets.clip')),
                ('inputs', models.CharField(help_text='Names the poses, video and model it came from.', max_length=200)),
                ('model', models.CharField(max_length=80)),
                ('action', models.CharField(blank=True, help_text="The model's guess.", max_length=80)),
                ('repetitions', models.JSONField(help_text='By the action it was told; under the empty name, told none.')),
                ('certainty', models.FloatField(help_text='From 0 to 1.')),
            ],
        ),
        migrations.CreateModel(
            name='Annotation',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('is_review', models.BooleanField(default=False)),
                ('state', models.CharField(choices=[('draft', 'Draft'), ('submitted', 'Submitted'), ('returned', 'Returned'), ('skipped', 'Skipped'), ('accepted', 'Accepted'), ('closed', 'Closed')], default='draft', max_length=10)),
                ('version', models.PositiveIntegerField(default=0)),
                ('marks', models.BinaryField(help_text='Packed. Null until the first save of this round.', null=True)),
                ('dismissed', models.JSONField(default=list, help_text='Suggestions that its author has dealt with.')),
                ('independent', models.BinaryField(help_text="The marks as first submitted, before anyone else's or a comment could be seen.", null=True)),
                ('seconds', models.PositiveIntegerField(default=0, help_text='Active time in the workbench.')),
                ('assigned', models.BooleanField(default=False, help_text='Held with no end.')),
                ('held_until', models.DateTimeField(null=True)),
                ('submitted_at', models.DateTimeField(null=True)),
                ('action', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='datasets.action')),
                ('author', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='annotations', to=settings.AUTH_USER_MODEL)),
                ('clip', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='annotations', to='datasets.clip')),
                ('dataset', models.ForeignKey(db_index=False, help_text="The clip's, for the indexes.", on_delete=django.db.models.deletion.CASCADE, related_name='+', to='datasets.dataset')),
            ],
        ),
        migrations.CreateModel(
            name='Comment',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('frame', models.PositiveIntegerField()),
                ('text', models.TextField()),
                ('annotation', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='comments', to='annotator.annotation')),
                ('author', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'ordering': ['frame', 'pk'],
            },
        ),
        migrations.CreateModel(
            name='Pair',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('count_difference', models.PositiveIntegerField(help_text='Null where neither has a count.', null=True)),
                ('matched', models.PositiveIntegerField(help_text='The marks of both that have a partner.')),
                ('marks', models.PositiveIntegerField()),
                ('suggested', models.PositiveIntegerField()),
                ('clip', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='datasets.clip')),
                ('first', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('second', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='Policy',
            fields=[
                ('dataset', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to='datasets.dataset')),
                ('review', models.CharField(choices=[('team', 'When more than one member may label'), ('always', 'Always'), ('never', 'Only for clips that are labelled twice')], default='team', max_length=10)),
                ('suggestions', models.CharField(choices=[('all', 'On every clip'), ('not-test', 'Not on test clips'), ('none', 'Off')], default='all', help_text='Labels made from suggestions favour the model that made them.', max_length=10)),
                ('order', models.CharField(choices=[('listed', 'As listed'), ('least-certain', "The model's least certain first")], default='listed', max_length=15, verbose_name='order of clips')),
                ('double_percent', models.PositiveSmallIntegerField(default=0, help_text="Neither labeller sees the other's marks. It needs two members who may label.", validators=[django.core.validators.MaxValueValidator(100)], verbose_name='percent labelled twice')),
                ('tolerance', models.PositiveSmallIntegerField(default=3, help_text="Two people's marks agree when they are at most this far apart.", validators=[django.core.validators.MaxValueValidator(100)], verbose_name='tolerance in frames')),
                ('run', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='ml.run', verbose_name='model that suggests')),
            ],
        ),
        migrations.CreateModel(
            name='Revision',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('version', models.PositiveIntegerField()),
                ('event', models.CharField(choices=[('saved', 'Saved'), ('refused', 'Refused'), ('accepted', 'Accepted')], max_length=10)),
                ('marks', models.BinaryField()),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('author', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('clip', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='revisions', to='datasets.clip')),
            ],
        ),
        migrations.AddIndex(
            model_name='annotation',
            index=models.Index(fields=['dataset', 'state', 'author', 'is_review'], name='annotator_a_dataset_ec3207_idx'),
        ),
        migrations.AddIndex(
            model_name='annotation',
            index=models.Index(fields=['dataset', 'author', 'seconds', 'submitted_at', 'is_review'], name='annotator_a_dataset_55e2ec_idx'),
        ),
        migrations.AddConstraint(
            model_name='annotation',
            constraint=models.UniqueConstraint(fields=('clip', 'author', 'is_review'), name='one_annotation_per_person'),
        ),
    ]

from django.conf import settings
from django.db import migrations


def name_requesters(apps, schema_editor):
    """A job outside any dataset has always had its account in its scope."""
    jobs = apps.get_model("jobs", "Job").objects
    for user_id in apps.get_model(settings.AUTH_USER_MODEL).objects.values_list("pk", flat=True):
        jobs.filter(scope=f"user:{user_id}").update(requested_by=user_id)


class Migration(migrations.Migration):
    dependencies = [("jobs", "0002_requester")]
    operations = [migrations.RunPython(name_requesters, migrations.RunPython.noop)]

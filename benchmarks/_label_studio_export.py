"""Label Studio's side of `benchmarks.releases`. It runs in its own environment, and sends nothing."""

import json
import os
import sys
import time
from importlib.util import find_spec
from pathlib import Path

CONFIG = """<View><Video name="video" value="$video"/>
<TimelineLabels name="marks" toName="video"><Label value="cycle"/></TimelineLabels></View>"""


def measure(tasks_file: Path, repeats: int) -> dict[str, float]:
    """The best CPU seconds of each kind of export, through its API in this process."""
    os.environ.update(
        DJANGO_SETTINGS_MODULE="core.settings.label_studio",
        LABEL_STUDIO_BASE_DATA_DIR=str(tasks_file.parent),
        LATEST_VERSION_CHECK="false",
        COLLECT_ANALYTICS="false",
        SENTRY_DSN="",
        FRONTEND_SENTRY_DSN="",
        LOG_LEVEL="ERROR",
    )
    sys.path[0] = find_spec("label_studio").submodule_search_locations[0]  # type: ignore[union-attr,index]
    import django
    from django.core.management import call_command

    django.setup()
    call_command("migrate", verbosity=0)
    from organizations.models import Organization
    from rest_framework.test import APIClient
    from users.models import User

    user = User.objects.create_user("benchmark@example.com", "benchmark")
    user.active_organization = Organization.create_organization(created_by=user)
    user.save()
    client = APIClient()
    client.force_authenticate(user)
    project = client.post(
        "/api/projects/", {"title": "benchmark", "label_config": CONFIG}, format="json"
    ).json()
    tasks = json.loads(tasks_file.read_text())
    client.post(f"/api/projects/{project['id']}/import", tasks, format="json")
    best = {}
    for kind in ("JSON", "CSV") * repeats:
        started = time.process_time()
        response = client.get(f"/api/projects/{project['id']}/export?exportType={kind}")
        content = b"".join(response)
        best[kind] = min(best.get(kind, float("inf")), time.process_time() - started)
        if content.count(b".mp4") < len(tasks):
            sys.exit(f"Label Studio's export lacks clips: {content[:300]!r}")
    return best


if __name__ == "__main__":
    print(json.dumps(measure(Path(sys.argv[1]), int(sys.argv[2]))))

import json
import zlib
from itertools import pairwise

from django.db import migrations


def _has_no_count(packed):
    """Whether there are marks, but no cycle among them."""
    rows = json.loads(zlib.decompress(packed))
    bounds = sorted((frame, kind) for frame, kind, *_ in rows if kind in ("start", "end"))
    return bool(rows) and not any(kind == "start" for (_, kind), _ in pairwise(bounds))


def recount(apps, schema_editor):
    annotations, pairs, comments, suggestions = (
        apps.get_model("annotator", name).objects for name in ("Annotation", "Pair", "Comment", "Suggestion")
    )
    compared = annotations.filter(clip__in=pairs.values("clip")).exclude(independent=None)
    for clip, author, packed in compared.values_list("clip", "author", "independent"):
        if _has_no_count(packed):
            (pairs.filter(clip=clip, first=author) | pairs.filter(clip=clip, second=author)).update(
                count_difference=None
            )
    comments.filter(annotation__state__in=("accepted", "closed")).update(state="read")
    # They are made again when next asked for, with a curve. Until then they have a count to be sorted by.
    counted = [
        suggestions.model(pk=pk, count=len(repetitions.get("", ())), inputs="")
        for pk, repetitions in suggestions.values_list("pk", "repetitions").iterator()
    ]
    suggestions.bulk_update(counted, ["count", "inputs"], batch_size=500)


class Migration(migrations.Migration):
    dependencies = [("annotator", "0002_what_was_seen")]

    operations = [migrations.RunPython(recount, migrations.RunPython.noop)]

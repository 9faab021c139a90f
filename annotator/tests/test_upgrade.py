from importlib import import_module

from django.apps import apps

from replab_annotator.models import Pair, Suggestion
from tests.support.people import marks


def test_an_upgrade_mends_counts_that_were_stored_for_poses_alone(boss, join, clips):
    ada, ben = join("ada"), join("ben")
    boss.rule(double_percent=100)
    for clip, hers in zip(clips, [marks(pose1=[1]), marks(start=[1, 5], end=[9])], strict=False):
        ada.label(clip, hers)
        ben.label(clip)
    Pair.objects.update(count_difference=1)
    Suggestion.objects.create(clip=clips[0], inputs="old", repetitions={"": [[1, 5], [5, 9]]}, certainty=1)

    import_module("replab_annotator.migrations.0003_recount").recount(apps, None)

    assert list(Pair.objects.order_by("clip").values_list("count_difference", flat=True)) == [None, 1]
    assert Suggestion.objects.values_list("count", "inputs").get() == (2, "")

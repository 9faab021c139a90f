from replab_datasets import storage
from replab_datasets.formats.releases.snapshot import source_to_json
from replab_datasets.labels import Labels
from replab_datasets.models import ClipState
from replab_datasets.records import Source
from tests.support.videos import numbers_in

ID, OTHER, THIRD = "-a_B0c1D2e3", "zzzzzzzzzzz", "yyyyyyyyyyy"


def countix_clip(
    dataset, youtube_id=ID, repetitions=(1.5, 2.5), window=(1, 3), action="squat", split="train"
):
    """A row as the import leaves it, with a count of 4."""
    return dataset.clips.create(
        split=split,
        name="{}_{:.0f}-{:.0f}.mp4".format(youtube_id, *(1000 * edge for edge in repetitions)),
        action=dataset.actions.filter(name=action).first(),
        youtube_id=youtube_id,
        source=source_to_json(Source(youtube_id, repetitions, window, repetitions, 4)),
        labels=Labels(stated_count=4).to_json(),
        count=4,
        state=ClipState.ACCEPTED,
    )


def shown_by(clip):
    """The bar codes in the clip's video, or None if it has none."""
    clip.refresh_from_db()
    return clip.video and numbers_in(storage.local_path(clip.video.sha256))

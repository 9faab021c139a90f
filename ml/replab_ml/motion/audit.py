"""The audit's check for repetitions that are unlike the others in their clip."""

from collections.abc import Iterator, Sequence

from replab_core.progress import Progress
from replab_datasets.audit.codes import Found
from replab_datasets.records import ClipRecord
from replab_ml.motion.consistency import FEWEST_REPETITIONS, measure_repetitions

_NAMED = 3  # repetitions in one finding


def odd_repetitions(clips: Sequence[ClipRecord], progress: Progress) -> Iterator[Found]:
    """One finding for each clip that has any."""
    for position, clip in enumerate(clips):
        progress(position / len(clips), "Comparing repetitions")
        if clip.poses is None or clip.labels is None or len(clip.labels.cycles) < FEWEST_REPETITIONS:
            continue
        odd = [each for each in measure_repetitions(clip.poses(), clip.labels.cycles) if each.odd]
        sentences = [f"Frames {each.start} to {each.end}: {each.odd}" for each in odd[:_NAMED]]
        if len(odd) > _NAMED:
            sentences.append(f"{len(odd)} repetitions are odd in all.")
        if sentences:
            yield Found(position, "odd-repetition", " ".join(sentences))

"""What becomes of a clip that a dataset has already when an import brings it again."""

from dataclasses import dataclass, field, replace
from enum import StrEnum

from replab_datasets.formats.releases.snapshot import StoredClip
from replab_datasets.labels import POSES, Labels, has_pose_marks, same_pose_marks
from replab_datasets.records import Source


class OnConflict(StrEnum):
    ASK = "ask"
    KEEP = "keep"
    REPLACE = "replace"


@dataclass
class Merger:
    """Gaps are filled. Where both sides say something else, `differing` names the part."""

    overwrite: bool
    differing: list[str] = field(default_factory=list)

    def clip(self, ours: StoredClip, theirs: StoredClip, worked_on: bool) -> StoredClip:
        action = self._choose("action", ours.action, theirs.action)
        spellings = [clip.spelling for clip in (ours, theirs) if clip.action == action and clip.spelling]
        source = self._source(ours.source, theirs.source)
        # A count, like a frame number, holds for one cut of the video alone.
        is_other_cut = source and theirs.source and source.span != theirs.source.span
        labels = self._labels(ours.labels, None if is_other_cut else theirs.labels, worked_on)
        our_key_poses, their_key_poses = ours.key_poses, theirs.key_poses
        if any(clip.video or clip.poses for clip in (ours, theirs)):  # from which new ones can be taken
            our_key_poses, their_key_poses = _key_poses(ours, labels), _key_poses(theirs, labels)
        return StoredClip(
            *ours.key,
            action=action,
            spelling=spellings[0] if spellings else "",
            labels=labels,
            source=source,
            video=self._choose("video", ours.video, theirs.video),
            poses=self._choose("poses", ours.poses, theirs.poses),
            key_poses=self._choose("key poses", our_key_poses, their_key_poses),
            fields={
                name: self._choose(name, ours.fields.get(name, ""), theirs.fields.get(name, ""))
                for name in sorted({*ours.fields, *theirs.fields})
            },
        )

    def _choose[Value](self, part: str, ours: Value, theirs: Value, empty: object = "") -> Value:
        if theirs in (empty, ours):
            return ours
        if ours == empty:
            return theirs
        if part not in self.differing:
            self.differing.append(part)
        return theirs if self.overwrite else ours

    def _source(self, ours: Source | None, theirs: Source | None) -> Source | None:
        if ours is None or theirs is None or ours.youtube_id != theirs.youtube_id:
            return self._choose("source", ours, theirs, None)
        return replace(
            ours,  # Its span stays, since its video may have been cut to it.
            kinetics_span=self._choose("source", ours.kinetics_span, theirs.kinetics_span, None),
            repetition_span=self._choose("source", ours.repetition_span, theirs.repetition_span, None),
            repetition_count=self._choose("source", ours.repetition_count, theirs.repetition_count, None),
        )

    def _labels(self, ours: Labels | None, theirs: Labels | None, worked_on: bool) -> Labels | None:
        if theirs is None:
            return ours
        old = ours or Labels()
        poses = self._part("pose marks", _pose_part(old), _pose_part(theirs))
        cycles = self._part("count or cycles", _cycle_part(old), _cycle_part(theirs))
        if ours and (poses, cycles) == (_pose_part(old), _cycle_part(old)):
            return ours
        if worked_on and not self.differing:
            # What a person left empty may be empty on purpose.
            self.differing.append("labels that someone has worked on")
        if worked_on and not self.overwrite:
            return ours
        if (poses, cycles) == (_pose_part(theirs), _cycle_part(theirs)):
            return theirs
        return replace(cycles, pose1=poses.pose1, pose2=poses.pose2, credits=poses.credits + cycles.credits)

    def _part(self, part: str, ours: Labels, theirs: Labels) -> Labels:
        same_count = ours.count is not None and ours.count == theirs.count
        if _without_credits(ours) == _without_credits(theirs) or (same_count and not theirs.cycles):
            return ours  # A table knows nothing of who placed a mark, and may give the count alone.
        if same_count and not ours.cycles:
            return theirs
        return self._choose(part, ours, theirs, Labels())


def _key_poses(clip: StoredClip, labels: Labels | None) -> str:
    """The clip's key poses, unless `labels` has other pose marks than those that they came with."""
    if not clip.key_poses:
        return ""
    own = clip.labels or Labels()
    is_corrected = has_pose_marks(own) and not same_pose_marks(own, labels or Labels())
    return "" if is_corrected else clip.key_poses


def _without_credits(labels: Labels) -> tuple[object, ...]:
    return labels.pose1, labels.pose2, labels.cycles, labels.count


def _pose_part(labels: Labels) -> Labels:
    credits = tuple(mark for mark in labels.credits if mark.kind in POSES)
    return Labels(labels.pose1, labels.pose2, credits=credits)


def _cycle_part(labels: Labels) -> Labels:
    credits = tuple(mark for mark in labels.credits if mark.kind not in POSES)
    return Labels(cycles=labels.cycles, stated_count=labels.stated_count, credits=credits)

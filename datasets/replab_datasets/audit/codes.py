"""Every kind of finding, in the order in which people should look at them."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Code:
    title: str
    advice: str


@dataclass(frozen=True, slots=True)
class Found:
    """One finding, about the clip at a position in the list that was audited."""

    position: int
    code: str
    message: str


CODES = {
    "source-in-two-splits": Code(
        "Same source video in two splits", "Scores will flatter a model. Move the clips into one split."
    ),
    "field-in-two-splits": Code(
        "Same person or group in two splits",
        "The dataset is split by this field. Move the clips, or split again.",
    ),
    "same-video": Code("Same video twice", "Delete one of the two."),
    "empty-poses": Code("No pose in any frame", "Pose methods cannot use the clip. Give it its video."),
    "mark-past-end": Code("Mark past the last frame", "The labels may belong to another cut of the video."),
    "count-mismatch": Code(
        "Count differs from the cycles", "The stated count is used. Mark the cycles anew."
    ),
    "no-count": Code("No count", "The clip cannot be scored. Mark its cycles."),
    "zero-count": Code("Count of 0", "Check that nothing repeats in the clip."),
    "unpaired-mark": Code("Mark without its partner", "The published formats leave it out. Add its partner."),
    "marks-out-of-order": Code("Marks out of order", "Often a slip in typing a frame number. Move the mark."),
    "empty-cycle": Code("Cycle of length 0", "It is counted but shows nothing. Move or delete it."),
    "overlapping-cycles": Code("Overlapping cycles", "Move the start or the end."),
    "wrong-action": Code("Looks like another action", "Watch the clip, and correct its action."),
    "unlabelled-repetitions": Code(
        "Repetitions left unlabelled", "Mark them too, or trim the clip to the part that is labelled."
    ),
    "poses-swapped": Code("Pose I and II look swapped", "Compare the marks with the action's two poses."),
    "poses-alike": Code("Pose I and II look alike", "The marks may miss the turning points."),
    "odd-repetition": Code(
        "Repetition unlike the others", "A mark may be missing or misplaced. Look at it in the grid."
    ),
    "count-far-from-model": Code("Count far from the model's", "Either may be wrong. Count again."),
    "pose-gap": Code("Long gap in the poses", "Pose methods miss the repetitions in the gap."),
    "no-key-poses": Code(
        "Marks but no poses", "Pose methods learn nothing from the clip. Give it its video."
    ),
    "key-poses-without-labels": Code("Key poses but no labels", "The key poses are still used in training."),
    "name-in-two-splits": Code("Same name in two splits", "Check that they are different videos."),
    "name-twice": Code("Same name twice in a split", "They are kept as separate clips."),
    "span-twice": Code("Same span of a video twice", "Keep the one whose count is right."),
    "span-outside-window": Code("Span outside its Kinetics window", "A Kinetics clip lacks part of it."),
    "no-action": Code("No action", "Set it, or import a Kinetics label table."),
    "unknown-action": Code(
        "Unknown action", "Describe its two poses, or give its clips the action that it is a spelling of."
    ),
    "spelling-varies": Code("Action spelled in several ways", "The spellings are read as one action."),
}

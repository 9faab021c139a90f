"""BlazePose's 33 joints."""

SIDES = ("left", "right")
_PAIRED = (
    "shoulder",
    "elbow",
    "wrist",
    "pinky",
    "index",
    "thumb",
    "hip",
    "knee",
    "ankle",
    "heel",
    "foot_index",
)

JOINT_NAMES = (
    "nose",
    *(f"{side}_{part}" for side in SIDES for part in ("eye_inner", "eye", "eye_outer")),
    *(f"{side}_{part}" for part in ("ear", "mouth", *_PAIRED) for side in SIDES),
)
JOINT_COUNT = len(JOINT_NAMES)
JOINT = {name: index for index, name in enumerate(JOINT_NAMES)}


def other_side(name: str) -> str:
    side, _, part = name.partition("_")
    return {"left": f"right_{part}", "right": f"left_{part}"}.get(side, name)


MIRRORED = tuple(JOINT[other_side(name)] for name in JOINT_NAMES)
"""For each joint, the one that takes its place in a mirror."""

_LIMBS = (
    ("shoulder", "elbow"),
    ("elbow", "wrist"),
    ("wrist", "index"),
    ("shoulder", "hip"),
    ("hip", "knee"),
    ("knee", "ankle"),
    ("ankle", "heel"),
    ("heel", "foot_index"),
)
BONES = (
    *((JOINT[f"left_{part}"], JOINT[f"right_{part}"]) for part in ("shoulder", "hip")),
    *((JOINT["nose"], JOINT[f"{side}_ear"]) for side in SIDES),
    *((JOINT[f"{side}_{a}"], JOINT[f"{side}_{b}"]) for a, b in _LIMBS for side in SIDES),
)

"""The mannequin's left half and midline, in metres, with Z up and facing -Y."""

from dataclasses import dataclass

Point = tuple[float, float, float]
Ring = tuple[Point, float, float]  # the center, the lateral radius and the front-to-back radius

# Each bone's parent, head and tail.
BONES: dict[str, tuple[str, Point, Point]] = {
    "root": ("", (0, 0, 0), (0, 0.3, 0)),
    "hips": ("root", (0, 0, 0.97), (0, 0, 1.07)),
    "spine": ("hips", (0, 0, 1.07), (0, 0, 1.21)),
    "chest": ("spine", (0, 0, 1.21), (0, 0.01, 1.47)),
    "neck": ("chest", (0, 0.01, 1.47), (0, 0, 1.56)),
    "head": ("neck", (0, 0, 1.56), (0, 0, 1.76)),
    "eye.L": ("head", (0.032, -0.081, 1.675), (0.032, -0.111, 1.675)),
    "shoulder.L": ("chest", (0.03, 0, 1.41), (0.18, 0.01, 1.41)),
    "upper_arm.L": ("shoulder.L", (0.18, 0.01, 1.41), (0.45, 0.015, 1.41)),
    "forearm.L": ("upper_arm.L", (0.45, 0.015, 1.41), (0.70, 0.01, 1.41)),
    "hand.L": ("forearm.L", (0.70, 0.01, 1.41), (0.79, 0.01, 1.41)),
    "thigh.L": ("hips", (0.088, 0, 0.92), (0.088, -0.005, 0.5)),
    "shin.L": ("thigh.L", (0.088, -0.005, 0.5), (0.088, 0, 0.08)),
    "foot.L": ("shin.L", (0.088, 0, 0.08), (0.088, -0.13, 0.02)),
    "toe.L": ("foot.L", (0.088, -0.13, 0.02), (0.088, -0.2, 0.02)),
}


@dataclass(frozen=True, kw_only=True)
class Part:
    """A closed surface lofted through `rings`, and weighted to `bones` along its length."""

    bones: tuple[str, ...]
    rings: list[Ring]
    is_joint: bool = False  # selects the dark material


def _create_ball_joint(bone: str, radius: float) -> Part:
    x, y, z = BONES[bone][1]
    rings = [
        ((x, y, z + radius * height), radius * scale, radius * scale)
        for height, scale in ((-0.8, 0.66), (0, 1.12), (0.8, 0.66))
    ]
    return Part(bones=(bone,), rings=rings, is_joint=True)


def _create_limb(bone: str, *profile: tuple[float, float, float]) -> Part:
    """Each of `profile` is a fraction of the bone's length, and the two radii there."""
    _, (x0, y0, z0), (x1, y1, z1) = BONES[bone]
    rings = [
        ((x0 + (x1 - x0) * t, y0 + (y1 - y0) * t, z0 + (z1 - z0) * t), width, depth)
        for t, width, depth in profile
    ]
    return Part(bones=(bone,), rings=rings)


def _create_trunk(
    bones: tuple[str, ...], *profile: tuple[float, float, float, float], is_joint: bool = False
) -> Part:
    """Each of `profile` is a ring's z and y, and its two radii."""
    rings: list[Ring] = [((0, y, z), width, depth) for z, y, width, depth in profile]
    return Part(bones=bones, rings=rings, is_joint=is_joint)


PARTS = [
    _create_trunk(
        ("hips",),
        (0.86, 0.005, 0.04, 0.06),
        (0.92, 0.008, 0.125, 0.105),
        (0.99, 0.005, 0.155, 0.108),
        (1.05, 0, 0.13, 0.092),
        (1.065, 0, 0.11, 0.08),
    ),
    _create_trunk(
        ("hips", "spine", "chest"),
        (1.0, 0, 0.115, 0.08),
        (1.07, 0, 0.112, 0.08),
        (1.14, 0, 0.106, 0.078),
        (1.21, 0, 0.115, 0.084),
        (1.28, 0, 0.12, 0.085),
        is_joint=True,
    ),
    _create_trunk(
        ("chest",),
        (1.17, 0, 0.105, 0.08),
        (1.2, 0, 0.132, 0.098),
        (1.3, -0.008, 0.158, 0.12),
        (1.4, 0.002, 0.172, 0.108),
        (1.455, 0.01, 0.14, 0.072),
        (1.48, 0.01, 0.06, 0.05),
    ),
    _create_trunk(
        ("neck",),
        (1.45, 0.012, 0.05, 0.05),
        (1.52, 0.006, 0.04, 0.043),
        (1.6, 0, 0.043, 0.046),
        is_joint=True,
    ),
    _create_trunk(
        ("head",),
        (1.54, -0.045, 0.03, 0.035),
        (1.58, -0.022, 0.066, 0.078),
        (1.66, -0.004, 0.084, 0.104),
        (1.73, 0.002, 0.08, 0.098),
        (1.77, 0.004, 0.045, 0.056),
    ),
    _create_ball_joint("upper_arm.L", 0.054),
    _create_limb(
        "upper_arm.L",
        (0.1, 0.044, 0.044),
        (0.2, 0.055, 0.053),
        (0.55, 0.048, 0.046),
        (0.86, 0.038, 0.037),
        (0.92, 0.032, 0.031),
    ),
    _create_ball_joint("forearm.L", 0.035),
    _create_limb(
        "forearm.L",
        (0.08, 0.03, 0.031),
        (0.16, 0.039, 0.04),
        (0.36, 0.041, 0.043),
        (0.85, 0.024, 0.029),
        (0.94, 0.02, 0.025),
    ),
    _create_ball_joint("hand.L", 0.023),
    _create_limb(
        "hand.L",
        (0.15, 0.015, 0.025),
        (0.45, 0.019, 0.043),
        (0.9, 0.014, 0.046),
        (1.0, 0.011, 0.04),
    ),
    _create_ball_joint("thigh.L", 0.07),
    _create_limb(
        "thigh.L",
        (0.06, 0.062, 0.068),
        (0.15, 0.08, 0.088),
        (0.45, 0.074, 0.081),
        (0.87, 0.052, 0.055),
        (0.93, 0.044, 0.046),
    ),
    _create_ball_joint("shin.L", 0.047),
    _create_limb(
        "shin.L",
        (0.07, 0.04, 0.042),
        (0.13, 0.05, 0.053),
        (0.33, 0.055, 0.062),
        (0.82, 0.031, 0.034),
        (0.95, 0.028, 0.031),
    ),
    _create_ball_joint("foot.L", 0.031),
    Part(
        bones=("foot.L", "toe.L"),
        rings=[
            ((0.088, y, z), width, z)
            for y, width, z in (
                (0.055, 0.024, 0.024),
                (0.02, 0.039, 0.04),
                (-0.05, 0.042, 0.036),
                (-0.13, 0.05, 0.022),
                (-0.19, 0.036, 0.015),
            )
        ],
    ),
]

# Each finger's knuckle, and the offset from one joint to the next.
FINGERS: dict[str, tuple[Point, Point]] = {
    "thumb": ((0.725, -0.012, 1.402), (0.022, -0.024, -0.009)),
    "index": ((0.79, -0.02, 1.41), (0.027, 0, 0)),
    "middle": ((0.793, 0, 1.41), (0.03, 0, 0)),
    "ring": ((0.79, 0.02, 1.41), (0.028, 0, 0)),
    "little": ((0.785, 0.039, 1.41), (0.022, 0, 0)),
}


def _add_finger(finger: str, knuckle: Point, offset: Point) -> None:
    (x, y, z), (dx, dy, dz) = knuckle, offset
    joints = [(x + dx * index, y + dy * index, z + dz * index) for index in range(4)]
    names = ["hand.L", *(f"{finger}_{number}.L" for number in (1, 2, 3))]
    for index in range(3):
        BONES[names[index + 1]] = names[index], joints[index], joints[index + 1]
    radii = (0.017, 0.013, 0.011, 0.009) if finger == "thumb" else (0.0105, 0.01, 0.0095, 0.008)
    rings = [(joint, radius, radius) for joint, radius in zip(joints, radii, strict=True)]
    PARTS.append(Part(bones=tuple(names[1:]), rings=rings))


for _finger, (_knuckle, _offset) in FINGERS.items():
    _add_finger(_finger, _knuckle, _offset)

"""The parts of a face that Mambo can move. .blend files store these names."""

from .visemes import VISEMES

SIDES = ("Left", "Right")
LIP_CONTROLS = (
    *("jawOpen", "mouthClose", "mouthPucker", "mouthFunnel", "mouthRollLower"),
    *("mouthStretch", "mouthPress", "mouthUpperUp", "mouthLowerDown"),
)
BROW_CONTROLS = ("browInnerUp", "browOuterUp", "browDown")
EXPRESSION_CONTROLS = (
    *BROW_CONTROLS,
    *("mouthSmile", "mouthFrown", "eyeSquint", "eyeWide", "cheekSquint", "noseSneer"),
)
BLINK = "eyeBlink"
LOOK_CONTROLS = ("eyeLookIn", "eyeLookOut", "eyeLookUp", "eyeLookDown")
# ARKit's names. A face has each as one shape, or as one for each side.
SIDED_CONTROLS = (*LIP_CONTROLS[5:], BLINK, *EXPRESSION_CONTROLS, *LOOK_CONTROLS)
VISEME_ROLES = {f"viseme_{name}": name for name in VISEMES[1:-1]}
WHOLE_FACE_ROLES = ("anger", "happiness", "sadness", "surprise")
SHAPE_ROLES = (
    *LIP_CONTROLS[:5],
    *VISEME_ROLES,
    *(control + side for control in SIDED_CONTROLS for side in ("", *SIDES)),
    *WHOLE_FACE_ROLES,
)
JAW_BONE = "jawBone"
SIDED_BONES = ("upperLidBone", "lowerLidBone", "browBone", "mouthCornerBone")
BONE_ROLES = (JAW_BONE, *(bone + side for bone in SIDED_BONES for side in SIDES))
FACE_ROLES = (*SHAPE_ROLES, *BONE_ROLES)


def split_role(role: str) -> tuple[str, str]:
    """The control, and its side or an empty string."""
    for side in SIDES:
        if role.endswith(side):
            return role.removesuffix(side), side
    return role, ""

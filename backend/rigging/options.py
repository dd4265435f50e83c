"""The options for keying a take on a rig."""

from dataclasses import dataclass

from ..options import Options, declare_option


@dataclass(frozen=True, kw_only=True)
class KeyingOptions(Options):
    travel: str = declare_option(
        "hips",
        "Travel",
        "Which bone carries the character over the floor",
        choices={
            "hips": "The hips carry the character over the floor",
            "root": "The root bone carries it, as game engines expect",
            "in_place": "It stays on the spot",
        },
    )
    upper_body: bool = declare_option(
        False, "Upper Body Only", "Keep the hips and legs as they are"
    )
    contacts: bool = declare_option(
        True,
        "Solve Contacts",
        "Hold planted feet, and keep the body above the floor and the hands outside it",
    )
    animate_face: bool = declare_option(
        True, "Animate Face", "Key the lips, the expression, the blinks and the eyes"
    )
    reduce_cm: float = declare_option(
        0.0,
        "Reduce (cm)",
        "The largest joint error allowed for the sake of fewer keys. 0 keys every frame",
        limits=(0, 10),
    )
    nla: bool = declare_option(
        False, "As NLA Strip", "Put the take on a new NLA track, and not in the active action"
    )

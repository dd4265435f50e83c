"""The groups of joints that can be regenerated separately."""

from .humanoid import SIDES, Humanoid


def get_part_joints(body: Humanoid, parts: str) -> set[int]:
    """Return the joint indices of a body part.

    `parts` is "all", "upper_body", "lower_body", "arms", "left_arm", "right_arm" or "head".
    The lower body includes the ancestors of the legs.
    """
    all_joints = set(range(len(body.skeleton.names)))
    left_arm = _get_subtree(body, "left_shoulder", "left_upper_arm")
    right_arm = _get_subtree(body, "right_shoulder", "right_upper_arm")
    lower_body: set[int] = set()
    for side in SIDES:
        for joint in _get_subtree(body, f"{side}_thigh"):
            lower_body.update(body.skeleton.get_root_path(joint))
    joints_by_part = {
        "all": all_joints,
        "upper_body": all_joints - lower_body,
        "lower_body": lower_body,
        "arms": left_arm | right_arm,
        "left_arm": left_arm,
        "right_arm": right_arm,
        "head": _get_subtree(body, "neck", "head"),
    }
    return joints_by_part[parts]


def _get_subtree(body: Humanoid, *roles: str) -> set[int]:
    """Return the first of `roles` that `body` has, with its descendants."""
    return next((body.list_subtree(role) for role in roles if role in body.joints), set())

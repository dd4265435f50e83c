"""Reads what moves a pose bone besides its parent: its constraints and its drivers."""

from collections.abc import Iterator
from typing import Any

import numpy as np

MIN_PARENT_INFLUENCE = 0.5  # of a constraint or its target, for the target to count as a parent
MIN_FREE_RANGE = 0.1  # radians; an axis with a smaller range counts as locked
PARENT_KINDS = ("ARMATURE", "CHILD_OF")
POSITION_KINDS = ("COPY_LOCATION", "COPY_TRANSFORMS")
SCALE_KINDS = ("COPY_SCALE", "LIMIT_SCALE", "MAINTAIN_VOLUME")


def list_targets(constraint: Any) -> Iterator[tuple[Any, str]]:
    """Yields each object and bone name that a constraint reads."""
    if constraint.type == "ARMATURE":
        yield from ((item.target, item.subtarget) for item in constraint.targets if item.target)
    elif target := getattr(constraint, "target", None):
        yield target, getattr(constraint, "subtarget", "")
    if constraint.type == "IK" and constraint.pole_target:
        yield constraint.pole_target, constraint.pole_subtarget


def find_parent_target(constraints: list[Any], kinds: tuple[str, ...]) -> tuple[Any, str] | None:
    """The dominant target of the last active constraint that is of one of `kinds`."""
    for constraint in reversed(constraints):
        if constraint.type not in kinds or constraint.mute:
            continue
        if constraint.influence <= MIN_PARENT_INFLUENCE or constraint.owner_space == "LOCAL":
            continue
        if constraint.type != "ARMATURE":
            return constraint.target, constraint.subtarget
        item = max(constraint.targets, key=lambda item: item.weight, default=None)
        if item and item.weight > 0:
            return item.target, item.subtarget
    return None


def index_drivers(armature: Any) -> dict[str, list[Any]]:
    """The armature's active drivers, by the data path of the pose bone that each belongs to."""
    drivers: dict[str, list[Any]] = {}
    for curve in armature.animation_data.drivers if armature.animation_data else ():
        if not curve.mute:
            drivers.setdefault(get_owner_path(curve.data_path), []).append(curve)
    return drivers


def get_owner_path(data_path: str) -> str:
    """The `pose.bones["name"]` with which `data_path` starts."""
    return "".join(data_path.partition('"]')[:2])


def list_driver_targets(curve: Any) -> list[Any]:
    return [target for variable in curve.driver.variables for target in variable.targets]


def find_ik_hinge(bone: Any) -> int | None:
    """The only axis about which IK may rotate the pose bone, or None."""
    ranges = np.full(3, 2 * np.pi)
    for index, axis in enumerate("xyz"):
        if getattr(bone, f"lock_ik_{axis}"):
            ranges[index] = 0
        elif getattr(bone, f"use_ik_limit_{axis}"):
            ranges[index] = getattr(bone, f"ik_max_{axis}") - getattr(bone, f"ik_min_{axis}")
    return _find_only_free_axis(ranges)


def find_fk_hinge(bone: Any, constraints: list[Any]) -> int | None:
    """The only axis that the pose bone's locks and Limit Rotation constraints leave free."""
    ranges = np.where(bone.lock_rotation, 0, 2 * np.pi)
    for limit in constraints:
        if limit.type == "LIMIT_ROTATION" and limit.influence and not limit.mute:
            for index, axis in enumerate("xyz"):
                if getattr(limit, f"use_limit_{axis}"):
                    extent = getattr(limit, f"max_{axis}") - getattr(limit, f"min_{axis}")
                    ranges[index] = min(ranges[index], extent)
    return _find_only_free_axis(ranges)


def _find_only_free_axis(ranges: Any) -> int | None:
    free_axes = np.flatnonzero(ranges > MIN_FREE_RANGE).tolist()
    return free_axes[0] if free_axes in ([0], [2]) else None  # Y runs along the bone

"""Decides each character's part in a group."""

from dataclasses import replace

import numpy as np
from bpy.types import Object

from ..backend.constraints.options import DirectionOptions
from ..backend.errors import MamboError
from ..backend.rigging.anatomy import Anatomy
from ..scene.groups import measure_distances

# Metres on a standard body. Armatures that share a spot are one character, such as body and armour.
SHARED_SPOT_DISTANCE = 0.2
CLEARANCE = 1.2  # between two dancers' hips
MIN_TRAVEL_LIMIT = 0.1
MAX_CANON_BEATS = 16  # later members start again from the first one's timing


def plan_group(
    armatures: list[Object], anatomies: list[Anatomy], direction: DirectionOptions, is_dance: bool
) -> tuple[list[DirectionOptions], list[str]]:
    """Each character's options, and notes for the animator."""
    if direction.group == "canon" and not is_dance:
        raise MamboError("A canon needs a dance.")
    directions = [
        replace(direction, mirror=not direction.mirror)
        if direction.group == "mirrored" and index % 2
        else direction
        for index in range(max(len(armatures), 1))
    ]
    if len(armatures) < 2 or not is_dance or direction.depends_on_scene or direction.loop:
        return directions, []

    distances, sizes = measure_distances(armatures, anatomies)
    distances = distances / ((sizes[:, None] + sizes) / 2)
    is_shared = distances < SHARED_SPOT_DISTANCE
    if direction.group == "canon" and is_shared.all():
        raise MamboError("The characters stand on one spot. Arrange them before a canon.")
    members = np.unique(is_shared.argmax(1), return_inverse=True)[1].tolist()
    nearest = float(distances[~is_shared].min(initial=np.inf))
    limit = max((nearest - CLEARANCE) / 2, MIN_TRAVEL_LIMIT) if nearest < np.inf else 0.0
    delay = direction.canon_beats * (direction.group == "canon")
    directions = [
        replace(
            options,
            member=member,
            delay_beats=member % (MAX_CANON_BEATS // direction.canon_beats + 1) * delay,
            travel_limit=round(limit, 3),
        )
        for options, member in zip(directions, members, strict=True)
    ]
    if nearest < CLEARANCE:
        return directions, ["The dancers stand so close that they may touch. Arrange them."]
    return directions, []

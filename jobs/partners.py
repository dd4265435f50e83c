"""Finds where each character's partners in a dialogue are, so that it can look at them."""

from collections.abc import Mapping

import bpy
import numpy as np
from bpy.types import Object

from ..backend.constraints.pin_parts import LOOK
from ..backend.constraints.pins import Pin
from ..backend.rigging.anatomy import Anatomy
from ..scene.dialogue import Look
from ..scene.geometry import get_focus_point, get_scene_object
from ..scene.pin_targets import read_look_pin
from ..scene.playback import CharacterSpace, evaluate_frames
from ..scene.takes import SolvedTake


def locate_partners(
    armature: Object, anatomy: Anatomy, names: list[str], frame: int
) -> complex | None:
    """The floor position midway between `names`, as `MotionConstraints` has positions."""
    if not names:
        return None
    space = CharacterSpace(armature, anatomy, frame)
    (points,) = [
        np.array([get_focus_point(bpy.context.scene.objects[name]) for name in names])
        for _ in evaluate_frames(np.array([frame]))
    ]
    return complex(space.to_floor_positions(points).mean())


def _create_space(solved: SolvedTake) -> CharacterSpace:
    return CharacterSpace(solved.armature, solved.anatomy, solved.reference_frame)


def create_partner_pins(
    character: SolvedTake, looks: list[Look], cast: Mapping[str, SolvedTake]
) -> tuple[Pin, ...]:
    """A partner is where its take in `cast` will put it, or else where the scene has it."""
    space, pins = _create_space(character), []
    for name in dict.fromkeys(look.partner for look in looks):
        partner_looks = [look for look in looks if look.partner == name]
        partner = cast.get(name)
        if partner and (eyes := partner.fit.eye_positions) is not None:
            frames = partner.take.start_frame + np.arange(len(eyes))
            positions = space.to_points(_create_space(partner).to_world(eyes))
            path = Pin(role=LOOK, frames=frames, positions=positions, name=name)
        else:
            frames = np.arange(
                partner_looks[0].first_frame, max(look.last_frame for look in partner_looks) + 1
            )
            path = read_look_pin(get_scene_object(name), frames, 0, space)
        pins += [path.hold(look.first_frame, look.last_frame) for look in partner_looks]
    return tuple(sorted(pins, key=lambda pin: pin.frames[0]))

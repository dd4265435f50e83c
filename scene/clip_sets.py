"""A character's clip set: its stored list, and the separate action of each clip."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Action
from mathutils import Matrix

from ..backend.constraints.motion_constraints import MotionConstraints
from ..backend.errors import MamboError
from ..backend.inference.clip_specs import ClipSpec, check_unique_names
from ..backend.options import get_option_specs
from ..backend.postprocess.take import Take
from ..backend.rigging.control_goals import find_root_bone
from ..backend.rigging.options import KeyingOptions
from ..backend.rigging.tracks import ChannelTrack
from . import blending, provenance, versions
from .keying import key_takes
from .rollback import roll_back_on_error
from .takes import SolvedTake, read_rig, solve_take

FIRST_FRAME = 1


def read_specs(armature: Any) -> list[ClipSpec]:
    names = get_option_specs(ClipSpec)
    specs = [
        ClipSpec(**{name: getattr(row, name) for name in names}) for row in armature.mambo_clips
    ]
    if not specs:
        raise MamboError(f"{armature.name} has no clips. Add some, or a ready-made set.")
    check_unique_names(specs)
    return specs


def store_spec(armature: Any, spec: ClipSpec) -> Any:
    """Adds a row, or updates the one of the same name, and returns it."""
    rows = armature.mambo_clips
    row = next((row for row in rows if row.name.casefold() == spec.name.casefold()), None)
    row = row or rows.add()
    for name, value in asdict(spec).items():
        setattr(row, name, value)
    return row


def remove_action(row: Any) -> None:
    """Deletes the row's action, unless the user has edited it or uses it in the NLA."""
    action, row.action = row.action, None
    is_active = versions.get_assignment(row.id_data)[0] == action
    if (
        action
        and provenance.is_unedited(action)
        and action.users <= action.use_fake_user + is_active
    ):
        bpy.data.actions.remove(action)


def play_action(armature: Any, action: Any) -> None:
    """Activates a clip, and sets the preview range to it."""
    if previous := versions.get_assignment(armature)[0]:
        previous.use_fake_user = True  # an action with no users is not saved
    versions.restore_assignment(armature, (action, None))
    scene: Any = bpy.context.scene
    scene.use_preview_range = True
    first_frame, last_frame = map(round, action.frame_range)
    scene.frame_preview_start, scene.frame_preview_end = first_frame, last_frame
    scene.frame_set(first_frame)


@contextmanager
def _isolate_from_animation(armature: Any) -> Iterator[None]:
    """Within the block, the armature has no animation, and its root bone is at rest."""
    with roll_back_on_error([armature]):
        animation = armature.animation_data or armature.animation_data_create()
        use_nla, scene = animation.use_nla, bpy.context.scene
        if animation.action and not animation.action.library:
            animation.action.use_fake_user = True
            if animation.action in [row.action for row in armature.mambo_clips]:
                scene.frame_set(FIRST_FRAME)  # where a clip leaves its root at the start
        animation.action, animation.use_nla = None, False
        root = find_root_bone(read_rig(armature, FIRST_FRAME, KeyingOptions())[1])
        if root is not None:
            bone = armature.pose.bones[root]
            bone.matrix_basis = Matrix.Diagonal((*bone.scale, 1))
        yield
        animation.use_nla = use_nla


def write_clips(
    armature: Any, idle: Take, takes: dict[ClipSpec, Take], keying: KeyingOptions
) -> list[Action]:
    """Writes an action for each of `takes`, stores it in the list, and activates the first."""

    def solve_clip(take: Take, idle: SolvedTake | None) -> SolvedTake:
        idle_poses = idle.fit.poses if idle and not take.is_loop else None
        constraints = MotionConstraints(loop=take.is_loop)
        return solve_take(armature, take, FIRST_FRAME, keying, constraints, idle=idle_poses)

    actions = []
    with _isolate_from_animation(armature):
        solved_idle = solve_clip(idle, None)
        solved = [
            solved_idle if take is idle else solve_clip(take, solved_idle)
            for take in takes.values()
        ]
        for spec, item in zip(takes, _share_channels(solved, solved_idle), strict=True):
            with key_takes([[item]], [[spec.name]]) as written:
                if len(written[0][0]) > 1:
                    raise MamboError(
                        f"{armature.name} is moved by other objects, such as IK targets, which a "
                        "clip's one action cannot animate."
                    )
            actions.append(written[0][0][0].action)
            armature.animation_data.action = None
    for spec, action in zip(takes, actions, strict=True):
        row = store_spec(armature, spec)
        remove_action(row)
        row.action, action.name = action, spec.name
    versions.restore_assignment(armature, (actions[0], None))
    return actions


def _share_channels(takes: list[SolvedTake], idle: SolvedTake) -> list[SolvedTake]:
    """Keys every location that any clip moves, so that no clip inherits a value from another."""
    owners = {track.bone: owner for take in (idle, *takes) for owner, track in take.tracks}
    moved = {t.bone for take in takes for _, t in take.tracks if t.channel == "location"}
    if idle.fit.root is not None:
        moved.add(idle.fit.root)
    rest = np.array([blending.DEFAULT_VALUES["location"]], float)
    results = []
    for take in takes:
        missing = moved - {track.bone for _, track in take.tracks if track.channel == "location"}
        tracks = [
            (owners[bone], ChannelTrack(bone, "location", np.zeros(1), rest))
            for bone in sorted(missing)
        ]
        results.append(replace(take, tracks=take.tracks + tracks))
    return results

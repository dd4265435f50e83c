"""Evaluates one object at other frames, without evaluating the rest of the scene."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ..backend.arrays import Array
from ..backend.motion import quaternions as quat


@contextmanager
def isolate_object(obj: Object) -> Iterator[Callable[[float], Any]]:
    """Yields a function that returns `obj` as evaluated at a frame.

    It uses a temporary scene, so skinned meshes, simulations and frame handlers do not run.
    """
    scene: Any = bpy.data.scenes.new("Mambo Evaluation")
    current_scene = bpy.context.scene
    scene.render.fps, scene.render.fps_base = (
        current_scene.render.fps,
        current_scene.render.fps_base,
    )
    # Blender skips a hidden object unless a visible one depends on it.
    mesh = bpy.data.meshes.new(scene.name)
    dependent: Any = bpy.data.objects.new(scene.name, mesh)
    view_layer = scene.view_layers[0]

    def evaluate_frame(frame: float) -> Any:
        scene.frame_float = frame
        if frame < 0:  # the property is clamped to 0 unless the preferences allow negative frames
            scene.frame_set(int(frame // 1), subframe=frame % 1)
        view_layer.update()
        return obj.evaluated_get(view_layer.depsgraph)

    try:
        if obj.type == "ARMATURE":
            modifier = dependent.modifiers.new("Armature", "ARMATURE")
            # With envelopes it depends on every bone, not only on those with a vertex group.
            modifier.object, modifier.use_bone_envelopes = obj, True
        else:
            dependent.parent = obj
        scene.collection.objects.link(dependent)
        yield evaluate_frame
    finally:
        # Evaluation writes animated values back to the original data.
        evaluate_frame(current_scene.frame_current_final)
        bpy.data.objects.remove(dependent)
        bpy.data.meshes.remove(mesh)
        bpy.data.scenes.remove(scene)


def read_pose_matrices(armature: Any, bones: list[int] | slice = slice(None)) -> Array:
    """(bones, 4, 4): the pose of an evaluated armature, in armature space."""
    matrices = np.empty((len(armature.pose.bones), 4, 4), np.float32)
    armature.pose.bones.foreach_get("matrix", matrices.ravel())
    return matrices[bones].swapaxes(-1, -2).astype(float)  # `foreach_get` is column-major


def sample_pose_matrices(armature: Object, frames: Iterable[float]) -> Array:
    """(frames, bones, 4, 4) in armature space, with constraints and drivers applied."""
    with isolate_object(armature) as evaluate_frame:
        return np.array([read_pose_matrices(evaluate_frame(frame)) for frame in frames])


def remove_root_transform(armature: Any, matrices: Array, root: int | None) -> Array:
    """(frames, bones, 4, 4) `matrices`, as they would be with the bone `root` at rest."""
    if root is None:
        return matrices
    rest_matrix = np.array(armature.pose.bones[root].bone.matrix_local, float)
    return (rest_matrix @ np.linalg.pinv(matrices[:, root]))[:, None] @ matrices


def extract_rotations(matrices: Array) -> Array:
    """The quaternions of (..., 4, 4) matrices that may include a scale."""
    return quat.from_scaled_matrix(matrices[..., :3, :3])


class ChannelSamples:
    """The transform channels of an object and its bones, as the whole stack evaluates them."""

    def __init__(self, obj: Any, channels: Iterable[str], frames: Array) -> None:
        bones = obj.pose.bones if obj.pose else []
        self._indices = {owner.path_from_id(): index for index, owner in enumerate(bones)}
        self._values = {
            channel: np.empty((len(frames), len(bones) + 1, len(getattr(obj, channel))), np.float32)
            for channel in channels
        }
        with isolate_object(obj) as evaluate_frame:
            for index, frame in enumerate(frames.tolist()):
                evaluated = evaluate_frame(frame)
                for channel, values in self._values.items():
                    if bones:
                        evaluated.pose.bones.foreach_get(channel, values[index, :-1].ravel())
                    values[index, -1] = getattr(evaluated, channel)

    def get_values(self, owner: Any, channel: str) -> Array:
        """(frames, components) for a pose bone or for the object itself."""
        index = -1 if isinstance(owner, Object) else self._indices[owner.path_from_id()]
        return self._values[channel][:, index].astype(float)

"""Places the characters of a group, and reads how far apart they stand."""

import numpy as np
from bpy.types import Object
from mathutils import Vector

from ..backend.arrays import Array
from ..backend.constraints.formations import compute_formation
from ..backend.constraints.options import FormationOptions
from ..backend.errors import MamboError
from ..backend.motion import quaternions as quat
from ..backend.rigging.anatomy import Anatomy, find_anatomy
from . import characters, layers
from .rigs import RigReader


def _read_stance(armature: Object, anatomy: Anatomy) -> tuple[Array, complex, float]:
    """Its world position, its direction as x + iy, and its size in world units."""
    body, matrix = anatomy.body, np.array(armature.matrix_world)
    forward = matrix[:3, :3] @ quat.rotate(body.facing, quat.Z)
    position = matrix[:3, :3] @ body.floor + matrix[:3, 3]
    scale = float(np.linalg.norm(forward))
    return position, np.exp(1j * np.angle(complex(*forward[:2]))), body.size * scale


def measure_distances(armatures: list[Object], anatomies: list[Anatomy]) -> tuple[Array, Array]:
    """The (characters, characters) distances between their spots, and each one's size."""
    positions, _, sizes = zip(*map(_read_stance, armatures, anatomies), strict=True)
    return quat.norm(np.array(positions)[:, None] - np.array(positions)), np.array(sizes)


def arrange_formation(armatures: list[Object], options: FormationOptions, frame: int) -> None:
    """Moves the objects about their middle. The formation faces as the first one does."""
    if len(armatures) < 2:
        raise MamboError("Select at least two characters to arrange.")
    stances = []
    for armature in armatures:
        with characters.prefix_errors(armature):
            characters.check_editable(armature)
            curves = [curve for layer in layers.read_layers(armature) for curve in layer.curves]
            if any(curve.data_path == "location" for curve in curves):
                raise MamboError("Its location is animated, so it cannot be moved.")
            stances.append(_read_stance(armature, find_anatomy(RigReader(armature, frame).rig)))
    positions, directions, sizes = map(np.array, zip(*stances, strict=True))
    spots = positions[:, 0] + 1j * positions[:, 1]
    offsets = compute_formation(options.formation, len(armatures))
    shifts = spots.mean() + offsets * directions[0] * options.spacing * sizes.max() - spots
    matrices = [armature.matrix_world.copy() for armature in armatures]
    for armature, matrix, shift in zip(armatures, matrices, shifts, strict=True):
        matrix.translation += Vector((shift.real, shift.imag, 0))
        armature.matrix_world = matrix

"""Reads the scene's meshes as the ground, obstacles and landmarks of one character."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from ..backend.arrays import Array
from ..backend.constraints.ground import MAX_STEP_METRES, Ground, select_upward_faces
from ..backend.constraints.landmarks import Landmark, create_landmark, sample_surface_points
from ..backend.errors import MamboError
from ..backend.motion.bone_names import classify_bone_name
from .playback import CharacterSpace

GEOMETRY_TYPES = ("MESH", "CURVE", "SURFACE", "FONT", "META")
MAX_GROUND_TRIANGLES = 4_000_000
MAX_SAMPLED_TRIANGLES = 30_000  # of one obstacle; a denser one is thinned
MAX_SMALL_BODY_STEP_METRES = 0.6  # a small character still climbs the scene's stairs
OBSTACLE_MARGINS = np.array([[4.0, -0.1, 4.0], [4.0, 2.0, 4.0]])  # below and above the places


def get_scene_object(name: str) -> Any:
    if name not in bpy.context.scene.objects:
        raise MamboError(f"There is no object named {name!r} in the scene.")
    return bpy.context.scene.objects[name]


def find_ground_objects(name: str) -> set[Any]:
    """The object with this name and its children, or else the objects of the collection."""
    if name not in bpy.context.scene.objects and name in bpy.data.collections:
        return set(bpy.data.collections[name].all_objects)
    if name not in bpy.context.scene.objects:
        raise MamboError(f"There is no object or collection named {name!r} in the scene.")
    return list_hierarchy(bpy.context.scene.objects[name])


def list_hierarchy(obj: Any) -> set[Any]:
    return {obj, *obj.children_recursive}


def is_part_of_character(obj: Any) -> bool:
    ancestor = obj
    while ancestor and ancestor.type != "ARMATURE":
        ancestor = ancestor.parent
    return bool(ancestor or obj.find_armature())


def iterate_triangles(
    objects: Iterable[Any], is_needed: Callable[[Array], bool] = lambda _corners: True
) -> Iterator[Array]:
    """(triangles, 3, 3) in world space, for each evaluated mesh of `objects` or of their instances.

    `is_needed` gets the corners of a mesh's bounds, before that mesh is read.
    """
    depsgraph, owners = bpy.context.evaluated_depsgraph_get(), set(objects)

    def read_triangles(obj: Any, world_matrix: Any) -> Iterator[Array]:
        matrix = np.array(world_matrix, float)
        if obj.type not in GEOMETRY_TYPES:
            return
        if not is_needed(np.array(obj.bound_box) @ matrix[:3, :3].T + matrix[:3, 3]):
            return
        if mesh := obj.to_mesh():
            vertices = np.empty((len(mesh.vertices), 3), np.float32)
            mesh.vertices.foreach_get("co", vertices.ravel())
            indices = np.empty((len(mesh.loop_triangles), 3), np.int32)
            mesh.loop_triangles.foreach_get("vertices", indices.ravel())
            obj.to_mesh_clear()
            yield (vertices @ matrix[:3, :3].T + matrix[:3, 3])[indices]

    for obj in sorted(owners, key=lambda obj: obj.name):
        evaluated = obj.evaluated_get(depsgraph)
        yield from read_triangles(evaluated, evaluated.matrix_world)
    for instance in depsgraph.object_instances:
        if instance.is_instance and instance.parent and instance.parent.original in owners:
            yield from read_triangles(instance.object, instance.matrix_world)


def read_ground(objects: set[Any], name: str, space: CharacterSpace, scene_metres: float) -> Ground:
    """`name` is for messages, and `scene_metres` is the length of a standard body's metre."""
    meshes, bottom, count = [np.zeros((0, 3, 3))], 0.0, 0
    for world_triangles in iterate_triangles(
        obj for obj in objects if not is_part_of_character(obj)
    ):
        count += len(world_triangles)
        if count > MAX_GROUND_TRIANGLES:
            raise MamboError(f"The ground {name} has over {MAX_GROUND_TRIANGLES:,} triangles.")
        triangles = space.to_points(world_triangles)
        bottom = min(bottom, triangles[..., 1].min(initial=0))
        meshes.append(select_upward_faces(triangles))
    triangles = np.vstack(meshes).astype(np.float32)
    if not len(triangles):
        raise MamboError(f"The ground {name} has no faces to stand on.")
    max_step = float(
        np.clip(MAX_STEP_METRES / scene_metres, MAX_STEP_METRES, MAX_SMALL_BODY_STEP_METRES)
    )
    # Beside the ground is the floor that the character is on. If it starts on the ground itself,
    # such as on a landing, that floor is where the ground's meshes end.
    is_on_ground = Ground(triangles=triangles, floor_height=-np.inf).sample(
        np.zeros(1, complex), max_step
    )
    floor_height = float(bottom) if np.isfinite(is_on_ground.heights[0]) else 0.0
    return Ground(triangles=triangles, floor_height=floor_height, max_step=max_step)


def read_obstacles(places: Array, space: CharacterSpace, excluded: set[Any]) -> Array:
    """(points, 3) on the visible meshes about the (points, 3) `places`."""
    lower, upper = places.min(0) - OBSTACLE_MARGINS[0], places.max(0) + OBSTACLE_MARGINS[1]

    def overlaps(points: Array) -> Array:
        return ((points.max(-2) > lower) & (points.min(-2) < upper)).all(-1)

    objects = [
        obj
        for obj in bpy.context.scene.objects
        if obj.visible_get() and obj not in excluded and not is_part_of_character(obj)
    ]
    groups = [np.zeros((0, 3, 3))]
    for world_triangles in iterate_triangles(
        objects, lambda box: bool(overlaps(space.to_points(box)))
    ):
        triangles = space.to_points(
            world_triangles[:: len(world_triangles) // MAX_SAMPLED_TRIANGLES + 1]
        )
        groups.append(triangles[overlaps(triangles)])
    return sample_surface_points(np.vstack(groups)).astype(np.float32)


def read_landmark(obj: Any, space: CharacterSpace) -> Landmark:
    """For a character, the landmark is its head."""
    matrix = np.array(obj.matrix_world, float)
    origin, objects = matrix[:3, 3], list_hierarchy(obj)
    if obj.type == "ARMATURE":
        origin, objects = get_focus_point(obj), set()
    triangles = np.vstack([np.zeros((0, 3, 3)), *iterate_triangles(objects)])
    heading = space.to_heading(-matrix[:3, 1])
    return create_landmark(obj.name, space.to_points(origin), heading, space.to_points(triangles))


def get_focus_point(obj: Any) -> Array:
    """The world position that one looks at: the origin, or the middle of a character's head."""
    bones = obj.pose.bones if obj.pose else ()
    heads = [bone for bone in bones if "head" in classify_bone_name(bone.name)]
    point = min(heads, key=lambda bone: len(bone.name)).center if heads else Vector()
    return np.array(obj.matrix_world @ point, float)

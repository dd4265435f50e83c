"""Builds furniture and ground from boxes, and measures a rig against them as Blender plays it."""

import bmesh
import bpy
import numpy as np
from mathutils import Matrix, Vector, noise
from mathutils.bvhtree import BVHTree

from . import played
from .blender import api, evaluate_bone_matrices, get_action_frames

SEAT_TO_HIPS = 0.09  # metres on a standard body
STILL_FOOT_SPEED = 0.15  # m/s


def add_object(name, data=None, location=(0, 0, 0), angle=0.0):
    obj = bpy.data.objects.new(name, data)
    obj.location, obj.rotation_euler.z = location, angle
    bpy.context.scene.collection.objects.link(obj)
    bpy.context.view_layer.update()
    return obj


def add_boxes(name, boxes, location=(0, 0, 0), angle=0.0):
    """One mesh. Each box is its lowest and its highest corner."""
    builder = bmesh.new()
    for lower, upper in np.array(boxes, float):
        matrix = Matrix.LocRotScale((lower + upper) / 2, None, upper - lower)
        bmesh.ops.create_cube(builder, size=1, matrix=matrix)
    mesh = bpy.data.meshes.new(name)
    builder.to_mesh(mesh)
    builder.free()
    return add_object(name, mesh, location, angle)


def add_chair(location, angle=0.0, height=0.45, name="Chair"):
    """It faces its -Y, and its origin is on the floor."""
    legs = [((x, y, 0), (x + 0.04, y + 0.04, height)) for x in (-0.22, 0.18) for y in (-0.22, 0.18)]
    seat = (-0.22, -0.22, height - 0.04), (0.22, 0.22, height)
    back = (-0.22, 0.19, height), (0.22, 0.23, height + 0.45)
    return add_boxes(name, [*legs, seat, back], (*location, 0), angle)


def add_table(location, height=0.75, half_size=0.4, name="Table"):
    top = (-half_size, -half_size, height - 0.04), (half_size, half_size, height)
    return add_boxes(name, [top, ((-0.04, -0.04, 0), (0.04, 0.04, height))], (*location, 0))


def add_cup(location, name="Cup"):
    """Its origin is at its base."""
    return add_boxes(name, [((-0.035, -0.035, 0), (0.035, 0.035, 0.1))], location)


def add_stairs(location, rise, depth=0.28, count=5, angle=0.0, landing=2.0, name="Stairs"):
    """They rise along their -Y, and end in a landing."""
    boxes = [
        ((-1, -(i + 1) * depth - landing * (i == count - 1), 0), (1, -i * depth, (i + 1) * rise))
        for i in range(count)
    ]
    return add_boxes(name, boxes, (*location, 0), angle)


def add_terrain(compute_height, name="Terrain", cell=0.1):
    """A grid of 8 by 14 m in front of the origin, with the height `compute_height(x, y)`."""
    xs, ys = np.arange(-4, 4.01, cell), np.arange(-12, 2.01, cell)
    vertices = [(x, y, compute_height(x, y)) for x in xs for y in ys]
    corners = (i * len(ys) + j for i in range(len(xs) - 1) for j in range(len(ys) - 1))
    faces = [(i, i + len(ys), i + len(ys) + 1, i + 1) for i in corners]
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(vertices, [], faces)
    return add_object(name, mesh)


def add_slope(degrees, angle=0.0):
    """It starts 1 m from the origin, and rises along -Y turned by `angle`."""
    grade = np.tan(np.radians(degrees))
    return add_terrain(lambda x, y: grade * max(x * np.sin(angle) - y * np.cos(angle) - 1, 0))


def add_bumps(seed):
    return add_terrain(
        lambda x, y: 0.25 * min(abs(y), 1) * noise.noise((0.7 * x, 0.7 * y, seed + 0.5))
    )


class Performance:
    """The active take of `rig`, in world space. `names` overrides the bone map."""

    def __init__(self, rig, names=None, frames=None):
        self.rig, self.frames = rig, get_action_frames(rig) if frames is None else frames
        self.names = api.bone_map(rig) | (names or {})
        roles = [*played.metrics.MEASURED_ROLES, "left_toe", "right_toe"]
        matrices = evaluate_bone_matrices(rig, [self.names[role] for role in roles], self.frames)
        self.matrices = dict(zip(roles, matrices.swapaxes(0, 1), strict=True))
        self.joints = matrices[:, :-2, :3, 3]
        self.feet = matrices[:, -4:, :3, 3]  # the ankles, then the balls
        self.hips = self.joints[:, played.metrics.HIPS].mean(1)
        leg = self.joints[0, [7, 9, 11]]
        self.size = np.linalg.norm(np.diff(leg, axis=0), axis=1).sum() / 0.85

    def get_indices(self, first_frame, last_frame=None):
        return np.arange(first_frame, (last_frame or first_frame) + 1) - self.frames[0]

    def get_positions(self, role):
        return self.matrices[role][:, :3, 3]

    def get_rest_matrix(self, role):
        return np.array(self.rig.matrix_world @ self.rig.data.bones[self.names[role]].matrix_local)

    def get_forward(self, role):
        """(frames, 3): where the joint points what is the rig's front at rest."""
        front = np.linalg.inv(self.get_rest_matrix(role)[:3, :3]) @ [0, -1, 0]
        directions = self.matrices[role][:, :3, :3] @ front
        return directions / np.linalg.norm(directions, axis=1, keepdims=True)

    def measure_seat_errors(self, seat_point, first_frame, last_frame):
        expected = np.array(seat_point) + np.array([0, 0, SEAT_TO_HIPS * self.size])
        return np.linalg.norm(
            self.hips[self.get_indices(first_frame, last_frame)] - expected, axis=1
        )

    def measure_sole_heights(self, ground=None):
        """(frames, 4): the ankles and the balls above the ground, less their heights at rest."""
        roles = "left_foot", "right_foot", "left_toe", "right_toe"
        base = self.rig.matrix_world.translation.z
        heights = self.feet[..., 2] - [self.get_rest_matrix(role)[2, 3] - base for role in roles]
        if ground is None:
            return heights
        points = [ground.matrix_world @ vertex.co for vertex in ground.data.vertices]
        tree = BVHTree.FromPolygons(points, [face.vertices for face in ground.data.polygons])
        for index in np.ndindex(heights.shape):
            x, y, _ = self.feet[index]
            hit = tree.ray_cast(Vector((x, y, 50)), Vector((0, 0, -1)))[0]
            heights[index] -= hit.z if hit else 0
        return heights

    def measure_skate(self, ground=None):
        """In cm/s, as in `compute_foot_skate`, with heights above `ground`."""
        points = self.feet.copy()
        points[..., 2] = self.measure_sole_heights(ground)
        points = points @ played.Y_UP.T / self.size
        joints = np.zeros_like(self.joints)
        joints[:, played.ANKLES] = points[:, :2]
        return played.metrics.compute_foot_skate(played.metrics.JointTrack(joints, points[:, 2:]))

    def measure_floating(self, ground=None):
        """The largest height above `ground` of a foot that is still, in metres."""
        heights = self.measure_sole_heights(ground).reshape(-1, 2, 2).min(1)
        speeds = np.linalg.norm(np.diff(self.feet, axis=0), axis=-1) * played.metrics.FPS
        is_still = (speeds.reshape(-1, 2, 2) < STILL_FOOT_SPEED).all(1)
        return heights[:-1][is_still].max(initial=0)

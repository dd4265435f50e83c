"""Scene set-up and metrics for directed takes."""

from itertools import pairwise

import bpy
import numpy as np
from mathutils.geometry import interpolate_bezier

from . import played
from .blender import api, evaluate_bone_heads, get_fcurves, set_frame

SAMPLES_PER_SEGMENT = 256


def evaluate_joints(rig, frames):
    """(frames, 13, 3) positions of the measured joints, in world space."""
    names = api.bone_map(rig)
    return evaluate_bone_heads(rig, [names[role] for role in played.metrics.MEASURED_ROLES], frames)


def get_keys(rig):
    """(keys, 2) frames and values of each active F-curve, by data path and index."""
    return {
        (curve.data_path, curve.array_index): np.array([key.co for key in curve.keyframe_points])
        for curve in get_fcurves(rig)
    }


def compute_acceleration_ratio(positions, indices):
    """The peak acceleration around the frames at `indices`, over the take's 90th percentile."""
    accelerations = np.linalg.norm(np.diff(positions, 2, axis=0), axis=-1).mean(1)
    neighbors = np.add.outer(indices, [-2, -1, 0]).clip(0, len(accelerations) - 1)
    return accelerations[neighbors].max() / np.percentile(accelerations, 90)


def reduce_to_key_poses(rig, frames, moved_to=None):
    """Reduces a baked action to its poses at `frames`, keyed at `moved_to` if that is given."""
    for curve in get_fcurves(rig):
        values = [curve.evaluate(frame) for frame in frames]
        curve.keyframe_points.clear()
        for frame, value in zip(moved_to or frames, values, strict=True):
            curve.keyframe_points.insert(frame, value)
    set_frame(1)


def select_keys(rig, frames):
    for curve in get_fcurves(rig):
        for key in curve.keyframe_points:
            key.select_control_point = round(key.co.x) in frames


def create_curve(points, name="Route"):
    data = bpy.data.curves.new(name, "CURVE")
    data.dimensions = "3D"
    spline = data.splines.new("BEZIER")
    spline.bezier_points.add(len(points) - 1)
    for point, (x, y) in zip(spline.bezier_points, points, strict=True):
        point.co = (x, y, 0)
        point.handle_left_type = point.handle_right_type = "AUTO"
    obj = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(obj)
    return obj


def compute_path_distances(rig, frames, curve):
    """Each frame's distance from the hips to the curve, and the last one's to its end."""
    points = _sample_bezier_curve(curve)[:, :2]
    hips = evaluate_joints(rig, frames)[:, played.metrics.HIPS, :2].mean(1)
    distances = np.linalg.norm(hips[:, None] - points, axis=-1)
    return distances.min(1), distances[-1, -1]


def _sample_bezier_curve(curve):
    """(points, 3) in world space."""
    return np.array(
        [
            curve.matrix_world @ point
            for start, end in pairwise(curve.data.splines[0].bezier_points)
            for point in interpolate_bezier(
                start.co, start.handle_right, end.handle_left, end.co, SAMPLES_PER_SEGMENT
            )
        ]
    )


def measure_loop(rig, frames):
    """The largest joint error at a loop's seam, its acceleration ratio, and the cycle's travel."""
    period = len(frames) - 1
    positions = evaluate_joints(rig, range(frames[0], frames[-1] + period + 1))
    travel = (positions[period] - positions[0])[played.metrics.HIPS].mean(0) * [1, 1, 0]
    seam_error = np.linalg.norm(positions[period] - travel - positions[0], axis=-1).max()
    return seam_error, compute_acceleration_ratio(positions, [period]), travel

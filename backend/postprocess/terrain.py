"""Carries a take from a level floor onto the ground. Each foot keeps its plants and its swings."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..constraints.ground import Ground
from ..motion import filters
from ..motion import quaternions as quat
from ..motion.body_parts import get_part_joints
from ..motion.contacts import BALL, HEEL, Contacts, compute_sole_positions
from ..motion.humanoid import SIDES
from ..motion.poses import Poses
from ..motion.quaternions import Y, Z
from .collisions import FLOOR_CLEARANCE_METRES
from .footholds import choose_footholds, compute_tilts, get_sole_distances
from .limb_goals import place_feet, rotate_joints

PLANTED_WEIGHT = 0.5
MAX_HOLD_METRES = 0.06  # a foot that stays this near to its plant has not left it
MAX_RESTING_HEIGHT = 0.015  # metres; a foot that is this low is planted, even if it slides
FULL_RISE_METRES = 0.12  # a swing that rises this far is wholly reshaped
RISE_PHASES, DROP_PHASES = (-0.1, 0.6), (0.1, 1.0)  # the parts of a swing's time
RETIMING_EXPONENT = 0.6
EDGE_DETOUR_METRES = 0.04  # away from a step's edge, which the toe or the heel must pass
MAX_CLEARANCE_METRES = 0.05
CLEARANCE_PASS_COUNT = 10
CLEARANCE_SIGMA_SECONDS = 0.035
GIVEN_BLEND_SECONDS = 0.3
PELVIS_SIGMA_SECONDS = 0.16
GRADE_SIGMA_SECONDS = 0.4
LEAN_PER_GRADE = 0.3  # radians by which the trunk leans into a climb
MIN_CLIMBING_SPEED = 0.25  # m/s


class GivenPoses(NamedTuple):
    """Poses of the same body that are on the ground already, such as key poses."""

    indices: Array  # of their frames in the take
    poses: Poses


def fit_to_ground(
    poses: Poses, contacts: Contacts, ground: Ground, start_height: float, given: GivenPoses | None
) -> None:
    """Modifies `poses` in place. `ground` and `start_height` are in the units of its body."""
    size, fps = poses.body.size, poses.fps
    soles = compute_sole_positions(poses)
    levels = ground.trace(filters.to_floor(poses.pelvis), start_height)[0]
    heels = filters.to_floor(soles[:, :, HEEL])
    near_levels = ground.sample(heels, levels[:, None] + ground.max_step).heights
    # A foot may be several steps above the hips' ground, and a quick one may cross two in a frame.
    traces = [ground.trace(heels[:, i], near_levels[0, i])[0] for i in range(2)]
    foot_levels = np.maximum(np.column_stack(traces), near_levels)
    plants = [_list_plants(soles[:, i], contacts.planted[:, i], size) for i in range(2)]
    is_given = np.isin(np.arange(len(soles)), given.indices if given else ())
    offsets, tilts = _place_plants(poses, soles, plants, foot_levels, ground, is_given)

    def match_given(values: Array, expected: Array) -> Array:
        errors = np.zeros_like(values)
        errors[is_given] = expected - values[is_given]
        return values + filters.decay_offsets(errors, is_given, GIVEN_BLEND_SECONDS * fps)

    ankles = []
    for index, side in enumerate(SIDES):
        level_ankle = poses.compute_leg_positions(side)[2]
        offset, tilt = offsets[:, index], tilts[:, index]
        delays = _fill_swings(offset, tilt, level_ankle, plants[index], size)
        rotate_joints(poses, poses.body.list_subtree(f"{side}_foot"), quat.normalize(tilt))
        ankle = level_ankle + offset + delays
        if given:
            ankle = match_given(ankle, given.poses.compute_leg_positions(side)[2])
        is_lifted = ~is_given
        for plant in plants[index]:
            is_lifted[plant] = False
        # A lifted foot keeps the clearance that it had over the floor.
        margins = is_lifted * soles[:, index, :, 1].min(-1).clip(0, MAX_CLEARANCE_METRES * size)
        lifts = _compute_clearance(poses, side, ankle, offset, ground, is_lifted, margins)
        ankles.append(ankle + Y * lifts[:, None])

    # The hips ride between the feet, nearer to the lower one.
    shift = offsets.mean(1)
    shift[:, 1] = (shift[:, 1] + offsets[..., 1].min(1)) / 2
    shift = filters.smooth_gaussian(shift, PELVIS_SIGMA_SECONDS * fps)
    extensions = [quat.norm(np.subtract(*poses.compute_leg_positions(side)[::2])) for side in SIDES]
    poses.pelvis = poses.pelvis + shift
    if given:
        poses.pelvis = match_given(poses.pelvis, given.poses.pelvis)
    _lean_into_climb(poses, shift[:, 1])
    _lift_trunk(poses, ground, shift[:, 1])
    place_feet(poses, ankles, extensions)


def _list_plants(soles: Array, planted: Array, size: float) -> list[slice]:
    """The runs of frames in which a foot stays on one spot. They include both ends."""
    is_planted = (planted > PLANTED_WEIGHT) | (soles[..., 1].min(1) < MAX_RESTING_HEIGHT * size) & (
        planted > 0.1
    )
    is_planted |= np.r_[False, is_planted[:-1]]  # a weight covers the step to the next frame
    is_planted[[0, -1]] = True  # a swing that the take cuts short needs an end too
    balls = filters.to_floor(soles[:, BALL])
    plants: list[slice] = []
    for start, end in (
        np.flatnonzero(np.diff(np.r_[False, is_planted, False])).reshape(-1, 2).tolist()
    ):
        if (
            plants
            and np.abs(balls[plants[-1].stop - 1 : start + 1] - balls[start]).max()
            < MAX_HOLD_METRES * size
        ):
            start = plants.pop().start
        plants.append(slice(start, end))
    return plants


def _place_plants(
    poses: Poses,
    soles: Array,
    plants: list[list[slice]],
    levels: Array,
    ground: Ground,
    is_given: Array,
) -> tuple[Array, Array]:
    """The ankles' offsets (frames, 2, 3) and the feet's tilts (frames, 2, 4), where planted."""
    body = poses.body
    ordered = sorted(
        ((plant, foot) for foot in range(2) for plant in plants[foot]), key=lambda x: x[0].start
    )
    # Each plant is measured where its foot lies flattest.
    frames = [
        plant.start + int(soles[plant, foot, :, 1].max(1).argmin()) for plant, foot in ordered
    ]
    feet = [foot for _, foot in ordered]
    heels, balls = filters.to_floor(soles[frames, feet]).T
    foot_length = abs(
        filters.to_floor(quat.rotate(quat.invert(body.facing), body.get_ball_offset("left")))
    )
    directions = np.exp(1j * np.angle(balls - heels))
    heels = balls - foot_length * directions
    is_fixed = np.array([is_given[plant].any() for plant, _ in ordered])
    holds = choose_footholds(
        ground, heels, directions, levels[frames, feet], is_fixed, float(foot_length), body.size
    )
    offsets = np.zeros((len(soles), 2, 3))
    tilts = np.tile(quat.IDENTITY, (len(soles), 2, 1))
    ankles = soles[:, :, HEEL] + Y * body.ankle_height
    pivots = filters.from_floor(heels)
    translations = filters.from_floor(holds.shifts) + Y * holds.heights[:, None]
    for (plant, foot), pivot, translation, tilt in zip(
        ordered, pivots, translations, compute_tilts(holds.gradients), strict=True
    ):
        arms = ankles[plant, foot] - pivot
        offsets[plant, foot] = translation + quat.rotate(tilt, arms) - arms
        tilts[plant, foot] = tilt
    return offsets, tilts


def _fill_swings(
    offsets: Array, tilts: Array, ankles: Array, plants: list[slice], size: float
) -> Array:
    """Interpolates between plants, in place. Returns what delays the travel of a rising foot."""
    delays = np.zeros_like(offsets)
    for before, after in pairwise(plants):
        first, last = before.stop - 1, after.start
        span = slice(first, last + 1)
        phases = np.linspace(0, 1, last - first + 1)
        track = filters.to_floor(ankles[span])
        distances = filters.integrate_deltas(np.abs(filters.compute_deltas(track)) + 1e-6)
        rise = offsets[last, 1] - offsets[first, 1]
        steepness = min(abs(rise) / (FULL_RISE_METRES * size), 1)
        # A foot goes up before it goes forward, and forward before it goes down.
        exponent = 1 + RETIMING_EXPONENT * steepness
        warped = phases**exponent if rise > 0 else 1 - (1 - phases) ** exponent
        bulge = np.sin(np.pi * (1 - phases if rise > 0 else phases) ** 2) ** 2
        direction = np.exp(1j * np.angle(track[-1] - track[0]))
        detour = -np.sign(rise) * steepness * EDGE_DETOUR_METRES * size * bulge * direction
        travel = np.interp(warped, phases, distances / distances[-1])
        lift = filters.smoothstep(phases, *(RISE_PHASES if rise > 0 else DROP_PHASES))
        lift = travel + steepness * ((lift - lift[0]) / (1 - lift[0]) - travel)
        fractions = np.column_stack([travel, lift, travel])
        offsets[span] = offsets[first] + fractions * (offsets[last] - offsets[first])
        tilts[span] = quat.slerp(tilts[first], tilts[last], travel)
        delays[span] = filters.from_floor(np.interp(warped, phases, track) - track + detour)
    return delays


def _compute_clearance(
    poses: Poses,
    side: str,
    ankles: Array,
    offsets: Array,
    ground: Ground,
    is_lifted: Array,
    margins: Array,
) -> Array:
    """(frames,) a smooth lift that keeps the heel, the sole and the toe out of the ground."""
    body = poses.body
    rotation = poses.get_t_pose_rotation(f"{side}_foot")
    foot_length = quat.rotate(body.t_pose[f"{side}_foot"], body.get_ball_offset(side))[2]
    distances = get_sole_distances(foot_length, body.size)
    # The measure of a level sole is that of `compute_sole_positions`: joints, less their height.
    ball = quat.rotate(poses.get_rotation(f"{side}_foot"), body.get_ball_offset(side))
    ball[:, 1] -= body.get_ball_offset(side) @ body.up
    toe_role = (
        f"{side}_toe" if body.joints.get(f"{side}_toe") in poses.rotations else f"{side}_foot"
    )
    toe = quat.rotate(poses.get_t_pose_rotation(toe_role), Z) * 0.75 * (distances[-1] - foot_length)
    heel = quat.rotate(rotation, Z) * distances[0] * [1, 0, 1]
    points = np.stack([heel, 0 * ball, ball / 2, ball, ball + toe * [1, 0, 1]], axis=1)
    points += (ankles - Y * body.ankle_height)[:, None]
    ceilings = np.maximum(offsets[:, 1, None], points[..., 1]) + ground.max_step
    heights, gradients = ground.sample(filters.to_floor(points), ceilings)
    # The two ends are level with their joints, so a slope under them is not an obstacle.
    reaches = filters.to_floor(points - points[:, [1, 1, 2, 3, 3]])
    heights = heights - (gradients * reaches.conj()).real
    depths = np.maximum((heights - points[..., 1]).max(1) + margins - 0.005 * body.size, 0)
    lifts = depths
    for _ in range(CLEARANCE_PASS_COUNT if depths.any() else 0):
        lifts = np.maximum(
            0.9 * is_lifted * filters.smooth_gaussian(lifts, CLEARANCE_SIGMA_SECONDS * poses.fps),
            depths,
        )
    return lifts


def _lean_into_climb(poses: Poses, heights: Array) -> None:
    sigma = GRADE_SIGMA_SECONDS * poses.fps
    velocity = filters.smooth_gaussian(filters.compute_deltas(poses.pelvis * [1, 0, 1]), sigma)
    rises = np.maximum(filters.smooth_gaussian(filters.compute_deltas(heights), sigma), 0)
    min_step = MIN_CLIMBING_SPEED * poses.body.size / poses.fps
    gains = LEAN_PER_GRADE * rises / np.maximum(quat.norm(velocity), min_step) ** 2
    joints = get_part_joints(poses.body, "upper_body") - get_part_joints(poses.body, "arms")
    lean = quat.from_rotation_vector(np.cross(Y, velocity) * gains[:, None])
    rotate_joints(poses, joints - get_part_joints(poses.body, "head"), lean)


def _lift_trunk(poses: Poses, ground: Ground, levels: Array) -> None:
    """Keeps a body that kneels or lies out of the ground."""
    body, positions = poses.body, poses.compute_positions()
    points = np.stack(
        [positions[body.joints[r]] for r in FLOOR_CLEARANCE_METRES if r in body.joints], axis=1
    )
    heights = ground.sample(filters.to_floor(points), levels[:, None] + ground.max_step).heights
    depths = np.maximum((heights + 0.01 * body.size - points[..., 1]).max(1), 0)
    poses.pelvis = poses.pelvis + Y * filters.compute_envelope(depths, 0.1 * poses.fps)[:, None]

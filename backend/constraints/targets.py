"""Evaluates `MotionConstraints` at arbitrary times, on one body."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..motion import edits, filters
from ..motion.humanoid import Humanoid
from ..motion.poses import Poses
from ..motion.skeleton import Motion
from .motion_constraints import MotionConstraints

MIN_LOOP_TRAVEL = 0.3  # metres; a loop that travels less stays in place
AXIS_SNAP_RADIANS = 0.3  # a loop that travels this close to an axis is aligned with it
BEARING_SMOOTHING_SECONDS = 0.25


@dataclass(eq=False)
class ConstraintTargets:
    """Times are in seconds from the start of the audio or prompt."""

    constraints: MotionConstraints
    body: Humanoid
    fps: float  # the output frame rate, in which `constraints` counts frames
    # The unit floor vector along which a loop with a `speed` travels. `SamplingPasses` sets it.
    loop_direction: complex | None = None

    @cached_property
    def window_times(self) -> Array:
        return self.constraints.window / self.fps

    @cached_property
    def is_keyframe(self) -> Array:
        """(window frames,) booleans."""
        return np.isin(self.constraints.window, self.constraints.keyframes)

    @cached_property
    def _dense_motion(self) -> Motion:
        """The poses at every frame of the window, so that a gap cannot bend adjacent frames."""
        constraints = self.constraints
        assert constraints.poses is not None
        pose_indices = np.arange(len(constraints.pose_frames))
        indices = np.interp(constraints.window, constraints.pose_frames, pose_indices)
        motion = edits.convert_to_body(constraints.poses, self.body).to_motion()
        return motion.sample_at(indices / motion.fps, self.fps)

    def sample_poses(self, times: Array, fps: float) -> Poses:
        motion = self._dense_motion.sample_at(times - self.window_times[0], fps)
        return Poses.from_motion(motion, self.body)

    def sample_route(self, times: Array) -> Array | None:
        """The required floor positions, or None unless they are known at every time."""
        constraints = self.constraints
        if len(constraints.path):
            path_frames = np.linspace(
                constraints.first_frame, constraints.final_frame, len(constraints.path)
            )
            return np.interp(times * self.fps, path_frames, constraints.path)
        if constraints.parts != "all":
            return filters.to_floor(self.sample_poses(times, self.fps).pelvis)
        if self.loop_direction is not None:
            return constraints.speed * (times - times[0]) * self.loop_direction
        return None

    def compute_bearings(self, times: Array, positions: Array) -> Array:
        """The unwrapped angles from `positions` to the facing target, smoothed for close passes."""
        constraints = self.constraints
        target = np.interp(times * self.fps, constraints.target_frames, constraints.target)
        sigma = BEARING_SMOOTHING_SECONDS / float(np.mean(np.diff(times)))
        bearings = np.unwrap(np.angle(filters.smooth_gaussian(target - positions, sigma)))
        return filters.smooth_gaussian(bearings, sigma)

    def compute_loop_travel(self, generated_travel: complex) -> complex:
        """The floor displacement that one cycle must have, given the one that it has."""
        constraints = self.constraints
        if constraints.speed:
            frame_count = constraints.final_frame - constraints.first_frame
            assert self.loop_direction is not None
            return constraints.speed * frame_count / self.fps * self.loop_direction
        if not constraints.anchored or abs(generated_travel) <= MIN_LOOP_TRAVEL:
            return 0j
        direction = np.angle(generated_travel)
        nearest_axis = np.pi / 2 * round(direction / (np.pi / 2))
        if abs(direction - nearest_axis) < AXIS_SNAP_RADIANS:
            return abs(generated_travel) * np.exp(1j * nearest_axis)
        return generated_travel

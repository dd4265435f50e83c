"""Decides how often to sample, and refines the constraint mask between passes.

Some constraints need a first sample to be defined: the pose to hold, the start and the direction of
a loop, or the route between key poses. Further passes correct the requested speed and heading.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..diffusion.model import InpaintingCondition
from ..diffusion.smooth_root import SmoothRootEncoding
from ..motion import filters
from ..motion.heading import compute_heading
from ..motion.poses import Poses
from ..staging.wander import route_through_stations
from .constraint_mask import ConstraintMask
from .decoding import decode_features

MAX_PASSES = 3
ROUTE_TOLERANCE = 0.25  # metres of accumulated route error that do not justify another pass
WALKING_SPEED = 0.3  # m/s; slower motion is not rescaled or turned
SPEED_GAIN_LIMITS = (0.3, 2)
FORWARD = 1 + 0j
MIN_DIRECTED_SPEED = 0.15  # m/s; a slower sample has no direction of travel


class SamplingPasses:
    """Iterate over the inpainting conditions, and pass each one's sample to `add_sample`.

    Afterwards `best_features` is the sample that follows the route most closely.
    """

    best_features: Array

    def __init__(self, mask: ConstraintMask) -> None:
        self._mask = mask
        self._speed_gain = np.ones(len(mask.times))

    def add_sample(self, features: Array) -> None:
        """`features` is (frames, channels)."""
        self._features = features

    def __iter__(self) -> Iterator[InpaintingCondition | None]:
        mask = self._mask
        constraints = mask.targets.constraints
        if constraints.loop and constraints.speed:
            mask.targets.loop_direction = FORWARD
            if not mask.faces_audience:
                yield mask.to_inpainting_condition()
                mask.targets.loop_direction = self._find_travel_direction()
            mask.set_path_velocity(mask.compute_path_velocity(self._sample_loop_route()))
        yield mask.to_inpainting_condition()
        for frame, seconds in constraints.holds:
            mask.add_hold(self._features, frame / mask.targets.fps, seconds)
        if constraints.loop:
            mask.add_loop_seam(self._features)
        has_route = constraints.loop or constraints.has_position or len(constraints.target)
        if has_route and constraints.parts == "all" and not mask.has_root:
            yield from self._steer_root() if mask.has_smooth_root else self._refine_route()
            return
        if constraints.holds:
            yield mask.to_inpainting_condition()
        self.best_features = self._features

    def _find_travel_direction(self) -> complex:
        """The body's axis along which the last sample travels: forward, backward or sideways."""
        mask = self._mask
        poses = replace(decode_features(mask, self._features, mask.times), fps=mask.frame_rate)
        deltas = filters.compute_deltas(filters.to_floor(poses.pelvis))
        velocity = np.mean(deltas * np.exp(-1j * compute_heading(poses))) * mask.frame_rate
        if abs(velocity) < MIN_DIRECTED_SPEED:
            return FORWARD
        return 1j ** round(np.angle(velocity) / (np.pi / 2))

    def _sample_loop_route(self) -> Array:
        route = self._mask.targets.sample_route(self._mask.times)
        assert route is not None
        return route

    def _steer_root(self) -> Iterator[InpaintingCondition | None]:
        """Bends the first sample's root onto the route. A given root needs no further pass."""
        mask = self._mask
        assert isinstance(mask.encoding, SmoothRootEncoding)
        root = mask.encoding.decode_root(self._features, mask.frame_rate)
        positions = filters.to_floor(root.positions) * np.exp(1j * mask.heading)
        constraints, pins = mask.targets.constraints, mask.pins
        route = mask.targets.sample_route(mask.times)
        headings = root.heading + mask.heading
        if constraints.has_stations:
            route, headings, pins = route_through_stations(
                mask.targets, mask.times, positions, headings
            )
        elif route is None:
            poses = decode_features(mask, self._features, mask.times, correct_root=False)
            pelvis = filters.to_floor(poses.pelvis)
            route = positions + self._compute_route(pelvis) - pelvis
        if len(constraints.target):
            headings = mask.targets.compute_bearings(mask.times, route)
        elif not constraints.has_stations:
            headings += self._compute_turns(*map(mask.compute_path_velocity, (route, positions)))
        mask.set_root(route, headings, pins)
        yield mask.to_inpainting_condition()
        self.best_features = self._features

    def _refine_route(self) -> Iterator[InpaintingCondition | None]:
        mask = self._mask
        constraints = mask.targets.constraints
        # The first sample saw no holds, seam or facing target, so it cannot be the result.
        is_eligible = not (constraints.holds or constraints.loop or len(constraints.target))
        self.best_features = self._features
        best_error = np.inf
        for pass_number in range(1, MAX_PASSES + 1):
            poses = decode_features(mask, self._features, mask.times)
            positions = filters.to_floor(poses.pelvis)
            route = self._compute_route(positions)
            error = np.abs(np.diff((route - positions)[:: round(mask.frame_rate / 2)])).sum()
            if is_eligible and error < best_error:
                best_error, self.best_features = error, self._features
            if pass_number == MAX_PASSES or best_error < ROUTE_TOLERANCE:
                return
            if error > ROUTE_TOLERANCE:
                self._correct_velocity(route, replace(poses, fps=mask.frame_rate))
            if len(constraints.target):
                mask.set_path_velocity(mask.compute_path_velocity(route))
                mask.set_headings(mask.targets.compute_bearings(mask.times, route) - mask.heading)
            yield mask.to_inpainting_condition()
            is_eligible = True

    def _compute_route(self, positions: Array) -> Array:
        """The required floor positions, or else `positions` bent to satisfy the constraints."""
        targets, times = self._mask.targets, self._mask.times
        constraints = targets.constraints
        route = targets.sample_route(times)
        if route is not None:
            return route
        if constraints.loop:
            end_times = np.array([constraints.first_frame, constraints.final_frame]) / targets.fps
            travel = complex(np.diff(np.interp(end_times, times, positions))[0])
            travel_error = targets.compute_loop_travel(travel) - travel
            return positions + travel_error * times / np.ptp(end_times)
        if not (len(constraints.keyframes) and constraints.anchored):
            return positions - positions[0]
        key_times = constraints.keyframes / targets.fps
        key_positions = filters.to_floor(targets.sample_poses(key_times, targets.fps).pelvis)
        key_errors = key_positions - np.interp(key_times, times, positions)
        return positions + np.interp(times, key_times, key_errors)

    def _correct_velocity(self, route: Array, poses: Poses) -> None:
        """Raises the requested speed where the sample fell short, and turns it into each bend."""
        mask = self._mask
        required = mask.compute_path_velocity(route)
        actual = mask.compute_path_velocity(filters.to_floor(poses.pelvis))
        min_step = WALKING_SPEED / mask.frame_rate
        if mask.is_known("path").all():
            gain = self._speed_gain * (np.abs(required) + min_step) / (np.abs(actual) + min_step)
            self._speed_gain = np.clip(gain, *SPEED_GAIN_LIMITS)
        mask.set_path_velocity(required * self._speed_gain)
        if mask.faces_audience or "heading" not in mask.groups:
            return
        headings = compute_heading(poses) + self._compute_turns(required, actual) - mask.heading
        key_errors = np.angle(mask.get_directions() * np.exp(-1j * headings))
        headings += filters.decay_offsets(key_errors, mask.has_keyed_heading, mask.frame_rate)
        mask.set_headings(headings)

    def _compute_turns(self, required: Array, actual: Array) -> Array:
        """The angles from the `actual` velocities to the `required` ones, and 0 when standing."""
        min_step = WALKING_SPEED / self._mask.frame_rate
        slower_step = np.minimum(np.abs(required), np.abs(actual))
        walking = filters.smoothstep(slower_step, min_step / 2, 1.5 * min_step)
        turns = np.exp(1j * np.angle(required * actual.conj()))
        return np.unwrap(np.angle(filters.smooth_gaussian(1 + walking * (turns - 1), 2)))

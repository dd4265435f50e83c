"""Expresses `MotionConstraints` as known features and a mask, for inpainting."""

import numpy as np
import torch

from ..arrays import Array
from ..constraints.pin_parts import HAND_PARTS, SEAT
from ..constraints.pins import Pin, list_carries
from ..constraints.targets import ConstraintTargets
from ..diffusion.encodings import PATH_SMOOTHING_SECONDS, join_complex, split_complex
from ..diffusion.model import DiffusionModel, InpaintingCondition
from ..diffusion.smooth_root import RootTrajectory, SmoothRootEncoding, estimate_root
from ..motion import edits, filters
from ..motion import quaternions as quat
from ..motion.body_parts import get_part_joints
from ..motion.finger_curls import HAND_SHAPES
from ..motion.poses import Poses
from .frames import LOOP_OVERLAP_SECONDS

ROOT_GROUPS = ("travel", "turn", "ground")
VELOCITY_GROUPS = (*ROOT_GROUPS, "path", "feet")  # undefined for a single pose
HAND_HOLD_SECONDS = 0.13  # on each side of a pin, so that the hand does not snatch at it
HIT_SECONDS = 0.12
HIT_SEARCH_SECONDS = 0.6  # on each side of a hit's marker


class ConstraintMask:
    """The known part of a take, on the model's frames.

    The model's space is the constraints' space rotated about Y by `-heading`.
    """

    def __init__(
        self,
        model: DiffusionModel,
        targets: ConstraintTargets,
        times: Array,
        faces_audience: bool = False,
    ) -> None:
        """`times` are the seconds of the model's frames.

        A model that `faces_audience` was trained with a fixed front, so its space is not rotated
        to follow key poses or a path.
        """
        self.encoding = model.encoding
        self.targets = targets
        self.times = times
        self.frame_rate = 1 / float(np.median(np.diff(times)))
        self.groups = np.array(self.encoding.groups)
        self.faces_audience = faces_audience and self.encoding.HAS_DIRECTION
        self.heading = 0.0
        self.origin = np.zeros(3)  # where a smooth root starts, in the constraints' space
        self.key_headings = np.zeros(len(times))  # of a smooth root, in the constraints' space
        self.has_root = False  # whether `set_root` has been called
        self.pins = targets.constraints.pins  # then as the body must meet them
        self._channel_groups = self.groups[self.encoding.channel_groups]
        self._scale = model.scale.cpu().numpy()
        self._features = np.zeros((len(times), len(self._channel_groups)))
        self._mask = np.zeros((len(times), len(self.groups)), bool)

        constraints = targets.constraints
        path = constraints.path
        if len(constraints.pose_frames):
            self._add_poses()
        elif len(constraints.target):
            start = path[0] if len(path) else 0
            self.heading = float(np.angle(constraints.target[0] - start))
        elif len(path) and not self.faces_audience:
            self.heading = float(np.angle(path[len(path) // 50 + 1] - path[0]))
        self.has_keyed_heading = self.is_known("hips" if self.has_smooth_root else "heading")
        route = targets.sample_route(times)
        if route is not None:
            self.set_path_velocity(self.compute_path_velocity(route))

    @property
    def has_smooth_root(self) -> bool:
        return "turn" in self.groups

    def to_inpainting_condition(self) -> InpaintingCondition | None:
        """None if nothing is known."""
        if not self._mask.any():
            return None
        features = torch.from_numpy(self._features).float()
        return InpaintingCondition(features[None], torch.tensor(self._mask)[None])

    def is_known(self, group: str) -> Array:
        """(frames,) booleans. All are false if the encoding has no such group."""
        return self._mask[:, self.groups == group].any(1)

    def get_features(self, frames: Array) -> Array:
        """(frames, channels). Only the known groups are meaningful."""
        return self._features[frames]

    def compute_path_velocity(self, positions: Array) -> Array:
        """The smoothed floor displacement per frame, as the `path` channels hold it."""
        sigma = PATH_SMOOTHING_SECONDS * self.frame_rate
        return filters.smooth_gaussian(filters.compute_deltas(positions), sigma)

    def set_path_velocity(self, velocity: Array) -> None:
        """`velocity` is in the constraints' space."""
        self._set_complex_group("path", velocity * np.exp(-1j * self.heading))

    def get_directions(self) -> Array:
        """The known facing directions, as complex numbers in the model's space."""
        return join_complex(self._features[:, self._channel_groups == "heading"])

    def set_headings(self, angles: Array) -> None:
        """`angles` are in the model's space."""
        self._set_complex_group("heading", np.exp(1j * angles))

    def set_root(self, positions: Array, headings: Array, pins: tuple[Pin, ...]) -> None:
        """Fixes a smooth root's floor positions and headings, given in the constraints' space.

        `pins` are then known too, because their channels are relative to the root.
        """
        assert isinstance(self.encoding, SmoothRootEncoding)
        key_errors = np.angle(np.exp(1j * (self.key_headings - headings)))
        headings = headings + filters.decay_offsets(
            key_errors, self.has_keyed_heading, self.frame_rate
        )
        if not self.encoding.HAS_DIRECTION:
            self.heading = float(headings[0])
        self.origin = self.origin * quat.Y + filters.from_floor(positions[:1])[0]
        model_positions = filters.from_floor(positions * np.exp(-1j * self.heading))
        root = RootTrajectory(model_positions, headings - self.heading)
        features = self.encoding.encode_root(root)
        self._set_features(slice(None), np.isin(self.groups, ("travel", "turn")), features)
        self.has_root, self.pins = True, pins
        self._add_pins(positions, headings)

    def _add_pins(self, positions: Array, headings: Array) -> None:
        constraints, fps = self.targets.constraints, self.targets.fps
        origins = filters.from_floor(positions) + self.origin * quat.Y
        if constraints.ground:
            origins[:, 1] += constraints.ground.trace(positions, constraints.start_height)[0]
        for pin in self.pins:
            if (pin.is_limb or pin.role == SEAT) and pin.frames[-1] >= constraints.first_frame:
                margin = round(HAND_HOLD_SECONDS * fps) * (pin.role in HAND_PARTS)
                held = pin.hold(pin.frames[0] - margin, pin.frames[-1] + margin)
                indices, points = held.sample(self.times, fps)
                unturn = quat.from_axis_angle(quat.Y, -headings[indices])
                group = f"{pin.role if pin.is_limb else 'hips'}_position"
                self._set_free_frames(
                    group, indices, quat.rotate(unturn, points - origins[indices])
                )
        for carry in list_carries(self.pins):
            indices = np.flatnonzero(carry.compute_mask(self.times * fps))
            grip = np.tile(HAND_SHAPES["grip"], (len(indices), 1))
            self._set_free_frames(carry.pick_up.role.replace("hand", "fingers"), indices, grip)

    def suggest_group(self, group: str, frames: Array, values: Array) -> None:
        """Sets `group` where it is not yet known. `frames` are the model's, from time 0."""
        self._set_free_frames(group, frames - round(self.times[0] * self.frame_rate), values)

    def _set_free_frames(self, group: str, indices: Array, values: Array) -> None:
        is_free = np.isin(indices, np.flatnonzero(~self.is_known(group)))
        self._features[np.ix_(indices[is_free], self._channel_groups == group)] = values[is_free]
        self._mask[np.ix_(indices[is_free], self.groups == group)] = True

    def add_hold(self, features: Array, time: float, seconds: float) -> None:
        """Freezes the pose that `features` has at `time`.

        If `seconds` is 0, briefly holds the nearby pose that is furthest from the mean.
        """
        radius = 1 / self.frame_rate if seconds else HIT_SEARCH_SECONDS
        candidates = features[np.abs(self.times - time) <= radius]
        deviations = ((candidates - features.mean(0)) / self._scale)[:, len(self.encoding.ROOT) :]
        pose = candidates[quat.norm(deviations).argmax()].copy()
        pose[np.flatnonzero(np.isin(self.encoding.ROOT, ROOT_GROUPS))] = 0
        start, end = time - 0.5 / self.frame_rate, time + (seconds or HIT_SECONDS)
        self._set_features((self.times > start) & (self.times <= end), self.groups != "path", pose)

    def add_loop_seam(self, features: Array) -> None:
        """Fixes the start of `features`, and repeats it after the loop's end."""
        constraints, fps = self.targets.constraints, self.targets.fps
        start, end = constraints.first_frame / fps, constraints.final_frame / fps
        is_head = self.times <= start + min(LOOP_OVERLAP_SECONDS, (end - start) / 3)
        is_tail = self.times >= end
        head_times = self.times[is_tail] - (end - start)
        head_indices = np.interp(head_times, self.times, np.arange(len(self.times)))
        groups = self.groups != "path"
        self._set_features(is_head, groups, features[is_head])
        self._set_features(is_tail, groups, filters.interpolate_cubic(features, head_indices))

    def _add_poses(self) -> None:
        constraints, fps = self.targets.constraints, self.targets.fps
        keyframes = constraints.keyframes
        # An isolated key pose is given exactly, at the model frame that is nearest to it.
        has_neighbor = np.isin(keyframes - 1, keyframes) | np.isin(keyframes + 1, keyframes)
        isolated_times = keyframes[~has_neighbor] / fps
        isolated_indices = np.abs(self.times[:, None] - isolated_times).argmin(0)
        times = self.times.copy()
        times[isolated_indices] = isolated_times
        poses = self.targets.sample_poses(times, self.frame_rate)
        if not self.faces_audience:
            self.heading = self.encoding.compute_reference_heading(poses)
        frames = np.clip(self.times * fps, constraints.window[0], constraints.window[-1])
        in_run = np.isin(np.floor(frames + 1e-6), keyframes)
        in_run &= np.isin(np.ceil(frames - 1e-6), keyframes)
        in_run[isolated_indices] = False

        poses = edits.transform_poses(poses, -self.heading)
        if isinstance(self.encoding, SmoothRootEncoding):
            is_continuous = in_run | (constraints.parts != "all")
            features = self._encode_about_root(self.encoding, poses, is_continuous)
        else:
            features = self.encoding.encode(poses)
        is_velocity = np.isin(self.groups, VELOCITY_GROUPS)
        self._set_features(isolated_indices, ~is_velocity, features[isolated_indices])
        self._set_features(in_run, ~is_velocity, features[in_run])
        # A velocity is a forward difference, so the next frame must be in the run too.
        has_velocity = in_run & np.r_[in_run[1:], True]
        self._set_features(has_velocity, is_velocity, features[has_velocity])

        if constraints.parts != "all":
            is_free = np.isin(self.groups, self._list_part_groups(constraints.parts))
            self._set_features(slice(None), ~is_free, features)

    def _encode_about_root(
        self, encoding: SmoothRootEncoding, poses: Poses, is_continuous: Array
    ) -> Array:
        """Also fixes the ground. An isolated pose above it, between the ends, is in the air."""
        root = estimate_root(poses)
        is_grounded = is_continuous.copy()
        is_grounded[[0, -1]] = True
        heights = root.positions[:, 1]
        heights[:] = np.interp(self.times, self.times[is_grounded], heights[is_grounded])
        self.key_headings = root.heading + self.heading
        self.origin = heights[0] * quat.Y
        features = encoding.encode(poses, root)
        self._set_features(slice(None), self.groups == "ground", features)
        return features

    def _list_part_groups(self, parts: str) -> list[str]:
        body = self.encoding.body
        joints = get_part_joints(body, parts)
        roles = [role for role, joint in body.joints.items() if joint in joints]
        groups = [*map(self.encoding.get_group, roles), *(f"{role}_position" for role in roles)]
        groups += [role.replace("hand", "fingers") for role in roles if role.endswith("hand")]
        if parts == "lower_body":
            groups += [*ROOT_GROUPS, "height", "hips_position", "feet"]
        return groups

    def _set_features(self, frames: Array | slice, group_mask: Array, features: Array) -> None:
        channel_mask = group_mask[self.encoding.channel_groups]
        self._features[frames] = np.where(channel_mask, features, self._features[frames])
        self._mask[frames] |= group_mask

    def _set_complex_group(self, group: str, values: Array) -> None:
        """Does nothing if the encoding has no such group."""
        if group in self.groups:
            self._features[:, self._channel_groups == group] = split_complex(values)
            self._mask[:, self.groups == group] = True

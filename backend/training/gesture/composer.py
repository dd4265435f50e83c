"""Synthesizes training motion from captured passages and strokes, in time with speech.

It is used only for training data. Times are in seconds from the first frame, and features are the
rotation vectors of `stance.ENCODING`, in radians.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from ...arrays import Array
from ...motion import filters
from . import channels
from .arms import animate_arm, evaluate_stroke
from .channels import ARM_CHANNELS, LIMB_CHANNELS, NECK_CHANNELS, SIDE_SIGNS, SPINE_CHANNELS
from .library import AGREE, DISAGREE, IDLE, LISTEN, TALK, GestureLibrary
from .passages import PassageSampler
from .planning import Accents, PlannedStroke
from .stance import HIP_TURN, compute_stance_basis
from .styles import BodyPose, GestureStyle

OUTPUT_SMOOTHING_SECONDS = 0.02
ENGAGEMENT_SIGMA_SECONDS = 0.6  # over which a speaker leaves the idle, and returns to it
ACCENT_ELBOW_ANGLE = 0.1
ACCENT_PULSE_SECONDS = 0.11
HEAD_SHAKE_ANGLE, HEAD_SHAKE_RATE = 0.045, 11  # radians, and radians per second
SPEAKER_STANCE_SECONDS, LISTENER_STANCE_SECONDS = (1.8, 4.5), (2.0, 3.4)  # between changes
STANCE_CHANGE_SECONDS = (0.8, 1.4)
SPINE_DEGREES = (7.0, 9.0, 5.5)  # of a stance's pitch, yaw and roll
HEAD_STEADYING = 0.65  # the part of a stance's rotation that the neck takes back
IDLE_STANCE_GAIN = 0.3
# A listener's cues to react are all pauses and some accents, and most cues get a reaction.
ACCENT_CUE_PROBABILITY, REACTION_PROBABILITY = 0.06, 0.9
MIN_REACTION_INTERVAL_SECONDS = 1.2
CAPTURED_REACTION_PROBABILITY = 0.35
CALM_LISTENER_PROBABILITY = 0.5  # the acted listeners of each emotion are restless


@dataclass(frozen=True, eq=False, kw_only=True)
class Situation:
    voice_activity: Array  # (frames,), 1 during speech
    accents: Accents
    style: GestureStyle
    is_seated: bool


class GestureComposer:
    def __init__(self, library: GestureLibrary, fps: float) -> None:
        self.fps = fps
        self._passages = PassageSampler(library.passages, fps)

    def compose_speaker(
        self, rng: Generator, situation: Situation, plan: list[PlannedStroke]
    ) -> Array:
        """Return (frames, channels) features."""
        style, accents = situation.style.parameters, situation.accents
        times = np.arange(len(situation.voice_activity)) / self.fps
        features = self._sample_passages(rng, IDLE, situation)
        engagement = filters.smooth_gaussian(
            situation.voice_activity, ENGAGEMENT_SIGMA_SECONDS * self.fps
        )
        engagement = filters.smoothstep(engagement, 0, 0.8)
        if self._passages.has_activity(TALK):
            talk = self._sample_passages(rng, TALK, situation)
            arms, trunk = np.concatenate(ARM_CHANNELS), channels.TRUNK_CHANNELS
            features[:, trunk] += talk[:, trunk] * engagement[:, None] * (1 + style.size / 2)
            # Between strokes an arm is sometimes where the actor had it, and sometimes at rest.
            weights = (
                engagement * self._sample_steps(rng, times, (3, 8), 1)[:, 0].clip(0, 0.3) / 0.3
            )
            features[:, arms] += (talk - features)[:, arms] * weights[:, None]
        gains = IDLE_STANCE_GAIN + (1 + style.sway - IDLE_STANCE_GAIN) * engagement
        self._add_stances(rng, features, situation, SPEAKER_STANCE_SECONDS, gains)

        amplitudes = accents.strengths * rng.uniform(0.2, 0.7, len(accents.times))
        pulses = _compute_accent_pulses(times, accents.times, amplitudes)
        for side, sign in enumerate(SIDE_SIGNS):
            arm, limb = ARM_CHANNELS[side], LIMB_CHANNELS[side]
            rest_limb = features[:, limb]
            features[:, arm] = animate_arm(rng, features[:, arm], times, side, plan, style)
            distance_from_rest = np.linalg.norm(features[:, limb] - rest_limb, axis=1)
            raised_weights = filters.smoothstep(distance_from_rest, 0.3, 0.9)
            elbow_angle = sign * ACCENT_ELBOW_ANGLE * (1 + style.size)
            features[:, limb[channels.ELBOW_FLEXION]] += elbow_angle * pulses * raised_weights
        for planned in plan:
            _add_trunk_motion(features, times, planned)
        stroke_times = np.array([planned.time for planned in plan])
        pulses += _compute_accent_pulses(times, stroke_times, rng.uniform(0.5, 1.1, len(plan)))
        features += pulses[:, None] * _encode_pose(situation.style.accent, situation.is_seated)
        features += _encode_pose(situation.style.posture, situation.is_seated)
        return filters.smooth_gaussian(features, OUTPUT_SMOOTHING_SECONDS * self.fps)

    def compose_listener(self, rng: Generator, situation: Situation) -> Array:
        """Return (frames, channels) features that react at pauses and at some accents."""
        style, accent_times = situation.style, situation.accents.times
        times = np.arange(len(situation.voice_activity)) / self.fps
        can_listen = self._passages.has_activity(LISTEN) and not situation.is_seated
        if rng.random() < CALM_LISTENER_PROBABILITY:
            situation = replace(situation, style=replace(style, acted_emotion="neutral"))
        features = self._sample_passages(rng, LISTEN if can_listen else IDLE, situation)
        gains = np.full(len(times), 0.5 * (1 + style.parameters.sway))
        self._add_stances(rng, features, situation, LISTENER_STANCE_SECONDS, gains)
        is_speech = situation.voice_activity > 0.5
        pause_times = times[1:][is_speech[:-1] & ~is_speech[1:]] - 0.15
        cue_accents = accent_times[rng.random(len(accent_times)) < ACCENT_CUE_PROBABILITY]
        cue_times = np.sort(np.concatenate([pause_times, cue_accents]))
        cue_times = cue_times[np.diff(cue_times, prepend=-np.inf) > MIN_REACTION_INTERVAL_SECONDS]
        for start in cue_times[rng.random(len(cue_times)) < REACTION_PROBABILITY]:
            activity = DISAGREE if rng.random() < style.parameters.dissent else AGREE
            reaction = self._sample_reaction(rng, activity, style)
            window = features[max(round(start * self.fps), 0) :][: len(reaction)]
            window += reaction[: len(window)]
        features += _encode_pose(style.posture, situation.is_seated)
        return filters.smooth_gaussian(features, 2 * OUTPUT_SMOOTHING_SECONDS * self.fps)

    def _sample_passages(self, rng: Generator, activity: str, situation: Situation) -> Array:
        frame_count = len(situation.voice_activity)
        return self._passages.sample_motion(
            rng, activity, situation.is_seated, situation.style, frame_count
        )

    def _sample_reaction(self, rng: Generator, activity: str, style: GestureStyle) -> Array:
        """(frames, channels) offsets of the spine and the neck: a nod, or a shake of the head."""
        if self._passages.has_activity(activity) and rng.random() < CAPTURED_REACTION_PROBABILITY:
            is_moved = np.isin(np.arange(channels.CHANNEL_COUNT), [*SPINE_CHANNELS, *NECK_CHANNELS])
            return self._passages.sample_reaction(rng, activity) * is_moved
        phase = np.linspace(0, 1, round(rng.uniform(0.9, 1.4) * self.fps))
        wave = np.sin(2 * np.pi * phase) ** 2 * (1 - 0.7 * phase)
        pose = BodyPose(head_pitch=11, forward_lean=1.5)
        if activity == DISAGREE:
            wave, pose = np.sin(4 * np.pi * phase) * np.sin(np.pi * phase), BodyPose(head_yaw=9)
        gain = rng.uniform(0.7, 1.2) * (1 + style.parameters.nod)
        return gain * wave[:, None] * _encode_pose(pose, is_seated=True)

    def _sample_steps(
        self, rng: Generator, times: Array, interval_range: tuple[float, float], width: int
    ) -> Array:
        """(frames, width): values from -1 to 1, which are held and then eased to new ones."""
        values = np.tile(rng.uniform(-1, 1, width), (len(times), 1))
        start = rng.uniform(-1, interval_range[0])
        while start < times[-1]:
            weights = filters.smoothstep(times, start, start + rng.uniform(*STANCE_CHANGE_SECONDS))
            values += weights[:, None] * (np.sin(rng.uniform(-1.6, 1.6, width)) - values)
            start += rng.uniform(*interval_range)
        return values

    def _add_stances(
        self,
        rng: Generator,
        features: Array,
        situation: Situation,
        interval_range: tuple[float, float],
        gains: Array,
    ) -> None:
        """Shifts the weight, and turns and leans the trunk, in place."""
        times = np.arange(len(features)) / self.fps
        steps = self._sample_steps(rng, times, interval_range, 5) * gains[:, None]
        shift, turn, _, lean, tilt = steps.T
        angles = np.column_stack([lean, turn, (shift + tilt) / 1.4]) * np.radians(SPINE_DEGREES)
        features[:, SPINE_CHANNELS] += angles[:, None] / len(SPINE_CHANNELS)
        if not situation.is_seated:
            positive, negative = compute_stance_basis()[:, :3]
            features += steps[:, :3].clip(min=0) @ positive - steps[:, :3].clip(max=0) @ negative
            angles[:, 1] += HIP_TURN * turn
        features[:, NECK_CHANNELS] -= HEAD_STEADYING * angles[:, None] / len(NECK_CHANNELS)


def _add_trunk_motion(features: Array, times: Array, planned: PlannedStroke) -> None:
    """Add the stroke's captured trunk motion, and a head shake for a negation, in place."""
    stroke, trunk = planned.stroke, channels.TRUNK_CHANNELS
    before, after = 0.8, 1.2
    window = slice(*np.searchsorted(times, [planned.time - before, planned.time + after]))
    offsets = times[window] - planned.time
    weights = filters.smoothstep(offsets, -before, -0.05) * filters.smoothstep(offsets, after, 0.2)
    trunk_motion = (evaluate_stroke(stroke, offsets) - stroke.base_pose)[:, trunk]
    strength = 1.0 if stroke.kind in ("doubt", "beat") else 0.55  # a shrug is mostly trunk motion
    features[window, trunk] += trunk_motion * weights[:, None] * strength
    if planned.is_semantic and stroke.kind == "no":
        shake = HEAD_SHAKE_ANGLE * weights**2 * np.sin(HEAD_SHAKE_RATE * offsets)
        features[window, NECK_CHANNELS[:, 1]] += shake[:, None]


def _compute_accent_pulses(times: Array, accent_times: Array, amplitudes: Array) -> Array:
    """(frames,): for each accent, a small negative anticipation and then a positive peak."""
    offsets = (times[:, None] - accent_times) / ACCENT_PULSE_SECONDS
    return (np.exp(-((offsets - 0.3) ** 2)) - 0.5 * np.exp(-((offsets + 1.5) ** 2))) @ amplitudes


def _encode_pose(pose: BodyPose, is_seated: bool) -> Array:
    """(channels,) offsets."""
    degrees = np.zeros(channels.CHANNEL_COUNT)
    degrees[SPINE_CHANNELS[:, 0]] = pose.forward_lean / len(SPINE_CHANNELS)
    head_angles = np.array([pose.head_pitch, pose.head_yaw, pose.head_roll])
    degrees[NECK_CHANNELS] = head_angles / len(NECK_CHANNELS)
    for side, sign in enumerate(SIDE_SIGNS):
        degrees[channels.SHRUG_CHANNELS[side]] = sign * pose.shrug
        degrees[LIMB_CHANNELS[side][channels.ABDUCTION]] = sign * pose.elbow_spread
        degrees[channels.FINGER_CURL_CHANNELS[side]] = -sign * pose.finger_curl
    return np.radians(degrees) + (0 if is_seated else pose.dip * compute_stance_basis()[0, 3])

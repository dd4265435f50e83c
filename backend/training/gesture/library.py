"""Extracts strokes, and passages of talking, listening and idling, from captured clips."""

import re
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from ...arrays import Array
from ...datasets.clips import Clip
from ...gesture.request import GestureOptions
from ...metrics.gesture import compute_wrist_deceleration
from ...motion import filters
from ...motion import quaternions as quat
from ...motion.bodies import BEAT
from ...motion.humanoid import SIDES
from ...motion.poses import Poses
from .stance import ENCODING, plant_feet

STROKE_FPS = 120  # frame rate of a stroke: high enough to retime it by nearest-frame lookup
APEX_SECONDS = 0.45  # seconds of a stroke before its apex

# For each stroke kind, the labels that name it. A kind that no cue word has is used for beats.
LABEL_PATTERNS = {
    "chop": "Chop|BeatFist",
    "however": "However|Besides|BeatFlip",
    "beat": "Beat|Frame|When|Receive",
    "me": "Me(Lf|Rt|Bt|$)",
    "you": "You(Lf|Rt|Bt|Forward|Point|$)",
    "no": "Negative|NegateForward|NoForward|Safe|InclusivityNeg",
    "we": "We(Lf|Rt|Bt|$)",
    "all": "InclusivityPos|Surround|Empty",
    "stop": "Stop(Bt|Forward|$)",
    "offer": "Offer|Plea|Example|Here",
    "there": "Indicate|Deictic|Point",
    "doubt": "Shrug",
}
TALK, LISTEN, IDLE, AGREE, DISAGREE = "talk", "listen", "idle", "agree", "disagree"
REACTIONS = AGREE, DISAGREE
# The first pattern that matches a label, whose spaces count as underscores, is the clip's activity.
# Rocketbox's sad clips are left out: only their faces differ from those of other moods.
ACTIVITY_PATTERNS = {
    TALK: "gestic_(talk_(?!sad)|presentation)|^(idle|sit)_talking|^moderate",
    AGREE: "listen_accept_0[1-4]|^nod",
    DISAGREE: "listen_deny_0[1-4]|^shake$",
    LISTEN: "gestic_listen_(neutral|excited|nervous|angry)|idle_nervous|^think_2|^relaxed_3",
    IDLE: r"idle_neutral|idle_breathe|listen_neutral|idle_move|^sit_(idle|chair_breathe)",
}
EMOTION_PATTERNS = {
    "anger": "angry|stressed",
    "happiness": "excited",
    "fear": "nervous",
    "contempt": "cool|assured",
}

GLITCH_SPEED = 27  # radians per second, in any channel
MIN_PASSAGE_SECONDS = 4
MAX_IDLE_WRIST_HEIGHT = -0.45  # metres, relative to the shoulder
MIN_BEAT_WRIST_HEIGHT = -0.36
MIN_BEAT_DECELERATION = 1.8  # m/s^2
BEAT_SECONDS = 0.4  # the minimum interval between beats, and a beat's length after its apex
MAX_CONTINUATION_SECONDS = 2.5
MAX_EMPHASIS_SECONDS = 3600


@dataclass(frozen=True, eq=False, kw_only=True)
class Stroke:
    kind: str  # a key of LABEL_PATTERNS
    performer: str
    emotion: str = "neutral"
    is_continuation: bool = False  # the stroke before it in the library led up to it
    features: Array  # (frames, channels) at STROKE_FPS fps, with the apex at APEX_SECONDS seconds
    active_arms: tuple[bool, bool]  # left, right
    base_pose: Array  # (channels,), from which the trunk's motion is measured


@dataclass(frozen=True, eq=False, kw_only=True)
class Passage:
    """A whole clip."""

    activity: str  # a key of ACTIVITY_PATTERNS
    performer: str
    emotion: str
    is_seated: bool
    features: Array  # (frames, channels), on standing legs


@dataclass(frozen=True, kw_only=True)
class GestureLibrary:
    strokes: list[Stroke] = field(default_factory=list)
    passages: list[Passage] = field(default_factory=list)

    @property
    def can_compose(self) -> bool:
        return bool(self.strokes) and any(
            passage.activity == IDLE and not passage.is_seated for passage in self.passages
        )


def merge_libraries(libraries: list[GestureLibrary]) -> GestureLibrary:
    """Concatenate `libraries`, in order."""
    return GestureLibrary(
        strokes=[stroke for library in libraries for stroke in library.strokes],
        passages=[passage for library in libraries for passage in library.passages],
    )


def extract_library(clip: Clip, fps: float) -> GestureLibrary:
    """Extract from `clip` and its mirror image. Passages are resampled to `fps`."""
    label, performer = clip.get_text("label", "").replace(" ", "_"), clip.get_text("performer", "")
    kind = _find_match(LABEL_PATTERNS, label, prefix="(^|_)")
    activity = TALK if clip.has_field("audio") else _find_match(ACTIVITY_PATTERNS, label)
    library = GestureLibrary()
    if not (kind or activity) or "_table_" in label:
        return library
    emotion = GestureOptions(
        emotion=clip.get_text("emotion", _find_match(EMOTION_PATTERNS, label))
    ).normalized_emotion
    is_seated = label.startswith("sit_")
    poses = plant_feet(clip.load_poses(BEAT))
    for variant in (poses, poses.mirror()):
        features, wrists = ENCODING.encode(variant), compute_wrist_offsets(variant)
        if np.abs(np.diff(features, axis=0)).max() * poses.fps > GLITCH_SPEED:
            continue
        if kind:
            emphasis_time = _get_emphasis_time(clip)
            library.strokes.append(
                _extract_labelled_stroke(
                    kind, performer, features, wrists, poses.fps, emphasis_time
                )
            )
            continue
        if activity == TALK and not is_seated:
            beats = _extract_beat_strokes(performer, features, wrists, poses.fps)
            library.strokes.extend(replace(beat, emotion=emotion) for beat in beats)
        has_raised_arm = wrists[..., 1].max() > MAX_IDLE_WRIST_HEIGHT and not is_seated
        is_short = len(features) < MIN_PASSAGE_SECONDS * poses.fps
        if (activity == IDLE and has_raised_arm) or (is_short and activity not in REACTIONS):
            continue
        frames = np.arange(0, len(features), poses.fps / fps)
        library.passages.append(
            Passage(
                activity=activity,
                performer=performer,
                emotion=emotion,
                is_seated=is_seated,
                features=filters.interpolate_cubic(features, frames).astype(np.float32),
            )
        )
    return library


def compute_wrist_offsets(poses: Poses) -> Array:
    """(frames, side, 3): each wrist relative to its shoulder, in metres."""
    offsets = [
        poses.get_bone_vector(f"{side}_upper_arm", f"{side}_forearm")
        + poses.get_bone_vector(f"{side}_forearm", f"{side}_hand")
        for side in SIDES
    ]
    return np.stack(offsets, axis=1)


def _find_match(patterns: dict[str, str], label: str, prefix: str = "") -> str:
    """Return the first key whose pattern is in `label`, after `prefix`, or an empty string."""
    matches = (key for key, pattern in patterns.items() if re.search(f"{prefix}({pattern})", label))
    return next(matches, "")


def _get_emphasis_time(clip: Clip) -> float:
    """Return `phases.emphasis` in seconds, or 0 if the clip has none."""
    phases = clip.fields.get("phases")
    if not isinstance(phases, dict):
        return 0
    limit = MAX_EMPHASIS_SECONDS
    return clip.parse_nested(phases).get_number("emphasis", -limit, limit, default=0)


def _cut_stroke(features: Array, apex_frame: int, tail_seconds: float, fps: float) -> Array:
    frames = apex_frame + np.arange(-APEX_SECONDS, tail_seconds, 1 / STROKE_FPS) * fps
    return filters.interpolate_cubic(features, frames).astype(np.float32)


def _extract_labelled_stroke(
    kind: str, performer: str, features: Array, wrists: Array, fps: float, emphasis_time: float
) -> Stroke:
    """The apex is the peak of wrist deceleration while the arm is extended.

    Many clips have a default `emphasis_time`, so it only weights the search.
    """
    displacements = quat.norm(wrists - wrists[0])
    is_active = displacements.max(0) > 0.45 * displacements.max()
    extension = displacements.max(1)
    candidates = np.flatnonzero(extension > 0.62 * extension.max())
    scores = compute_wrist_deceleration(wrists[:, is_active], fps)[candidates]
    if emphasis_time:
        scores = scores * (np.exp(-(((candidates / fps - emphasis_time) / 0.45) ** 2)) + 0.2)
    apex_frame = int(candidates[scores.argmax()])
    hold_end_frame = np.flatnonzero(extension > 0.85 * extension[apex_frame])[-1]
    tail_seconds = float(np.clip((hold_end_frame - apex_frame) / fps, 0.1, 0.7))
    return Stroke(
        kind=kind,
        performer=performer,
        features=_cut_stroke(features, apex_frame, tail_seconds, fps),
        active_arms=(is_active[0], is_active[1]),
        base_pose=features[0],
    )


def _extract_beat_strokes(
    performer: str, features: Array, wrists: Array, fps: float
) -> list[Stroke]:
    """Cut a stroke at each peak of wrist deceleration at which a wrist is raised."""
    deceleration = compute_wrist_deceleration(wrists, fps)
    is_peak = deceleration == filters.compute_sliding_max(deceleration, round(BEAT_SECONDS * fps))
    is_raised = wrists[..., 1] > MIN_BEAT_WRIST_HEIGHT
    is_apex = is_peak & (deceleration > MIN_BEAT_DECELERATION) & is_raised.any(1)
    strokes: list[Stroke] = []
    for previous_frame, apex_frame in pairwise([-len(features), *np.flatnonzero(is_apex).tolist()]):
        stroke_features = _cut_stroke(features, apex_frame, BEAT_SECONDS, fps)
        strokes.append(
            Stroke(
                kind="beat",
                is_continuation=bool(strokes)
                and apex_frame - previous_frame < MAX_CONTINUATION_SECONDS * fps,
                performer=performer,
                features=stroke_features,
                active_arms=tuple(is_raised[apex_frame]),
                base_pose=stroke_features.mean(0),
            )
        )
    return strokes

"""Cuts a clip into captioned segments, from its written captions and from detected events."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...arrays import Array
from ...datasets.clips import Clip
from ...diffusion.encodings import PoseEncoding
from ...errors import MamboError
from ...motion.humanoid import SIDES
from ...motion.poses import Poses
from ...text import prompts
from ...text.conditioning import FPS
from .cleaning import MIN_FRAME_COUNT, clean_clip
from .events import find_events
from .labelled_events import find_labelled_events
from .paraphrases import generate_paraphrases
from .phrases import PHRASES, Timing
from .signals import BodySignals
from .splicing import add_turn_rate, replace_arm

MAX_CAPTION_SECONDS = 86400
MULTI_STEP_CAPTION_WEIGHT = 0.6
LABEL_WEIGHT = 1.5
CIRCLE_TURN_RATE = 1.0  # radians per second

MIRRORED_WORDS = {
    "left": "right",
    "right": "left",
    "clockwise": "counterclockwise",
    "counterclockwise": "clockwise",
}
# The kind that an event becomes when it is played backwards.
REVERSED_KINDS = {
    "jump forward": "jump back",
    "to lie": "from lie",
    "from lie": "to lie",
    "to floor": "from floor",
    "from floor": "to floor",
    "to kneel": "from kneel",
    "from kneel": "to kneel",
}
STRAIGHT_GAIT_KINDS = ("walk", "run slowly", "run")
# Dropped if the label names a more specific event: a limp is not an example of a plain walk.
GENERIC_KIND_PREFIXES = ("walk", "run", "wave", "bounce", "bow")
# The detectors confuse these kinds with others, so a matching label raises an event's weight.
CONFIRMING_LABELS = {
    "bow": "^bow",
    "wave": "wav",
    "to kneel": "kneel",
    "kick": "kick",
    "squats": "squats",
}
CONFIRMED_EVENT_WEIGHT = 8

_UNINFORMATIVE_LABEL = re.compile(
    r"unknown|clean|calibration|movie|marker|amc|lbs?$|range ?of ?motion"
)
_LABEL_SEPARATOR = re.compile(r"(?<=[a-z])(?=[A-Z])|_|\(.*?\)|(?<=[A-Za-z])\d+|\bGRS?s?\b")
_SEQUENCE_WORD = re.compile(r"\b(then|before|after|and|finally)\b|,")
_SIDE_WORD = re.compile(rf"\b({'|'.join(MIRRORED_WORDS)})(?=\b|wards?\b)")


@dataclass(frozen=True, kw_only=True)
class CaptionedSegment:
    features: Array  # (frames, channels)
    caption_groups: list[list[str]]  # a group is sampled uniformly, and then one of its captions
    timing: Timing
    kind: str = ""  # a key of PHRASES, or empty for a written caption
    side: str = ""
    weight: float = 1.0
    is_unmarked_mirror: bool = False  # a mirror image whose caption names no side

    @property
    def first_caption(self) -> str:
        return self.caption_groups[0][0]


@dataclass(frozen=True, kw_only=True)
class WrittenCaption:
    text: str
    frames: slice
    weight: float


def extract_segments(
    clip: Clip, encoding: PoseEncoding, detect_events: bool
) -> list[CaptionedSegment]:
    """Return the segments of the clip, followed by those of its mirror image."""
    poses, captions_apply = clean_clip(clip, encoding.body)
    captions = read_captions(clip, FPS) if captions_apply else []
    segments: list[CaptionedSegment] = []
    for variant, is_mirrored in ((poses, False), (poses.mirror(), True)):
        features = encoding.encode(variant).astype(np.float16)
        for caption in captions:
            text = mirror_caption(caption.text) if is_mirrored else caption.text
            segments.append(
                CaptionedSegment(
                    features=features[caption.frames],
                    caption_groups=[[text]],
                    timing="once" if _SEQUENCE_WORD.search(text) else "continuous",
                    weight=caption.weight,
                    is_unmarked_mirror=is_mirrored and text == caption.text,
                )
            )
        if detect_events:
            segments += _extract_event_segments(variant, features, encoding, read_label(clip))
    return [segment for segment in segments if len(segment.features) >= MIN_FRAME_COUNT]


def mirror_caption(text: str) -> str:
    """Swap left with right, and clockwise with counterclockwise."""
    return _SIDE_WORD.sub(lambda match: MIRRORED_WORDS[match[1]], text)


def read_label(clip: Clip) -> str:
    return prompts.normalize_text(_LABEL_SEPARATOR.sub(" ", clip.get_text("label", "")))


def read_captions(clip: Clip, fps: int) -> list[WrittenCaption]:
    """Return each of the clip's `captions`, and then its `label` if that is informative."""
    if not (clip.has_field("captions") or clip.has_field("label")):
        raise MamboError("The clip has neither 'captions' nor a 'label'.")
    captions = []
    for item in clip.get_list("captions", (str, dict)):
        fields = clip.parse_nested({"text": item} if isinstance(item, str) else item)
        start = round(fields.get_number("start", 0, MAX_CAPTION_SECONDS, default=0) * fps)
        end = round(fields.get_number("end", 0, MAX_CAPTION_SECONDS, default=0) * fps)
        text = prompts.normalize_text(fields.get_text("text"))
        weight = MULTI_STEP_CAPTION_WEIGHT if len(prompts.split_steps(text)) > 1 else 1
        captions.append(WrittenCaption(text=text, frames=slice(start, end or None), weight=weight))
    label = read_label(clip)
    if label and not _UNINFORMATIVE_LABEL.search(label):
        # A label that lists several actions describes any one window of the clip poorly.
        action_count = 1 + label.count(",") + label.count(";")
        weight = LABEL_WEIGHT / action_count**2
        captions.append(WrittenCaption(text=label, frames=slice(None), weight=weight))
    return captions


def _extract_event_segments(
    poses: Poses, features: Array, encoding: PoseEncoding, label: str
) -> Iterator[CaptionedSegment]:
    """Rare kinds are also derived from others: by reversal, by curving, or by using one arm."""

    def create_segment(kind: str, side: str, segment_features: Array) -> CaptionedSegment:
        is_confirmed = kind in CONFIRMING_LABELS and re.search(CONFIRMING_LABELS[kind], label)
        return CaptionedSegment(
            features=segment_features,
            caption_groups=generate_paraphrases(kind, side),
            timing=PHRASES[kind].timing,
            kind=kind,
            side=side,
            weight=CONFIRMED_EVENT_WEIGHT if is_confirmed else 1,
        )

    signals = BodySignals(poses)
    labelled_events, detected_events = (
        list(find_labelled_events(signals, label)),
        find_events(signals),
    )
    if labelled_events:
        detected_events = [
            event for event in detected_events if not event.kind.startswith(GENERIC_KIND_PREFIXES)
        ]
    reversed_features = None
    for event in labelled_events + detected_events:
        event_features = features[event.start : event.end]
        yield create_segment(event.kind, event.side, event_features)
        if event.kind in REVERSED_KINDS:
            if reversed_features is None:
                reversed_features = encoding.encode(poses.select_frames(slice(None, None, -1)))
            frames = slice(len(features) - event.end, len(features) - event.start)
            yield create_segment(
                REVERSED_KINDS[event.kind], "", reversed_features[frames].astype(np.float16)
            )
        if event.kind in STRAIGHT_GAIT_KINDS:
            gait = event.kind.split()[0]
            for shape, side, curved_features in _curve_path(event_features):
                yield create_segment(f"{gait} {shape}", side, curved_features)
        if event.kind == "arms up" and _are_forearms_down(poses, event.start):
            for side, other_side in zip(SIDES, reversed(SIDES), strict=True):
                one_arm = replace_arm(encoding, event_features, event_features[0], other_side)
                yield create_segment("arm up", side, one_arm)


def _curve_path(features: Array) -> Iterator[tuple[str, str, Array]]:
    """Yield the shape, side and features of each circle and corner made from a straight gait."""
    if len(features) < 1.5 * FPS:
        return
    features = features[: 6 * FPS]
    frames = np.arange(len(features))
    corner_profile = np.exp(-(((frames - 0.45 * len(features)) / (0.4 * FPS)) ** 2))
    for side, sign in zip(SIDES, (1, -1), strict=True):
        yield "circle", side, add_turn_rate(features, sign * CIRCLE_TURN_RATE / FPS)
        if len(features) >= 2.5 * FPS:
            turn_rates = sign * np.pi / 2 * corner_profile / corner_profile.sum()
            yield "corner", side, add_turn_rate(features, turn_rates)


def _are_forearms_down(poses: Poses, frame: int) -> bool:
    forearms = [poses.get_bone_vector(f"{side}_forearm", f"{side}_hand") for side in SIDES]
    return all(forearm[frame, 1] < -0.15 for forearm in forearms)

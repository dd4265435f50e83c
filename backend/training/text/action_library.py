"""Collects the segments of every catalog action, and the free captions, from clips."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from ...arrays import Array
from ...datasets.clips import Clip
from ...diffusion import smooth_root as channels
from ...diffusion.smooth_root import SmoothRootEncoding
from ...motion import edits, filters
from ...motion.finger_curls import has_fingers
from ...motion.heading import compute_heading
from ...motion.poses import Poses
from ...text import conditioning
from ...text.actions import STANDING
from .action_alignment import align_climaxes, align_handedness
from .action_clips import (
    encode_clean_features,
    find_strike_heading,
    fix_heading,
    remove_stride,
    restore_travel,
    unroll_loop,
)
from .action_cycles import cut_cycles
from .action_segments import (
    FPS,
    ActionSegment,
    detect_left_side,
    find_stair_events,
    matches_label,
    select_ranges,
)
from .authored_motion import REPEATING_SECONDS, perform_authored_pose
from .authored_poses import AUTHORED_POSES
from .catalog import CatalogEntry, load_catalog
from .cleaning import repair_clip
from .events import find_events
from .labelled_events import find_labelled_events
from .segments import GENERIC_KIND_PREFIXES, read_captions, read_label
from .signals import BodySignals

logger = logging.getLogger(__name__)

UNNAMED_SOURCE = "cmu"  # of clips with neither a `source` nor a `style`
FRONT_FACING_SOURCES = ("mesh2motion",)  # their clips are aimed at +Z, whatever the stance
MAX_FRONT_ANGLE = 2.0  # radians; a clip that turns further keeps its own heading
UNGROUNDED_POSTURES = ("climb", "prone")
AUTHORED_VARIANT_COUNT = 8
MAX_IDLE_STRIDE = 0.2  # metres by which one foot may lead in an idle under an authored pose
MAX_IDLE_WRIST_LIFT = 0.03  # metres above the hips; such an idle's arms hang
MAX_DANCE_CLIPS_PER_STYLE = 12


@dataclass(frozen=True, eq=False, kw_only=True)
class FreeCaption:
    """A caption that is learned through the text encoder, and not as a named action."""

    text: str
    features: Array  # of the whole clip
    start: int
    end: int
    weight: float


@dataclass
class ActionLibrary:
    segments: dict[str, list[ActionSegment]] = field(default_factory=lambda: defaultdict(list))
    captions: list[FreeCaption] = field(default_factory=list)

    def extend(self, other: "ActionLibrary") -> None:
        for name, segments in other.segments.items():
            self.segments[name] += segments
        self.captions += other.captions


def get_source(clip: Clip) -> str:
    return "dance" if clip.has_field("style") else clip.get_text("source", UNNAMED_SOURCE)


def select_clips(clips: list[Clip]) -> list[Clip]:
    """Without dance clips beyond a few routines of each style."""
    routines: dict[str, set[str]] = defaultdict(set)
    selected = []
    for clip in clips:
        if clip.has_field("style"):
            seen = routines[clip.get_text("style")]
            routine = clip.get_text("routine", clip.get_text("file"))
            if routine in seen or len(seen) == MAX_DANCE_CLIPS_PER_STYLE:
                continue
            seen.add(routine)
        selected.append(clip)
    return selected


def extract_library(clip: Clip, encoding: SmoothRootEncoding) -> ActionLibrary:
    source = get_source(clip)
    label = clip.get_text("style") if source == "dance" else read_label(clip)
    entries = [
        entry
        for entry in load_catalog()
        if source in entry.clips and matches_label(entry.clips[source], label)
    ]
    library = ActionLibrary()
    if not entries and source != UNNAMED_SOURCE:
        return library
    poses, captions_apply = repair_clip(clip, encoding.body, FPS)
    for entry in entries:
        library.segments[entry.name] += _extract_named_segments(entry, source, poses, encoding)
    if source == UNNAMED_SOURCE:
        features = encode_clean_features(poses, encoding, is_grounded=True)
        for entry, segment in _extract_event_segments(poses, features, label):
            library.segments[entry.name].append(segment)
        has_text = captions_apply and (clip.has_field("captions") or clip.has_field("label"))
        for caption in read_captions(clip, FPS) if has_text else ():
            start, end, _ = caption.frames.indices(len(features))
            if end - start >= FPS // 2:
                library.captions.append(
                    FreeCaption(
                        text=caption.text,
                        features=features,
                        start=start,
                        end=end,
                        weight=caption.weight,
                    )
                )
    return library


def _extract_named_segments(
    entry: CatalogEntry, source: str, poses: Poses, encoding: SmoothRootEncoding
) -> list[ActionSegment]:
    period = 0
    poses = poses.select_frames(slice(None))
    if entry.timing != "once" and "@" not in entry.clips[source]:
        poses, period = unroll_loop(poses)
    if entry.timing == "gait":
        restore_travel(poses, entry.travel)
    if entry.reverse:
        poses = poses.select_frames(slice(None, None, -1))
    is_grounded = not entry.travel and entry.posture not in UNGROUNDED_POSTURES
    features = encode_clean_features(poses, encoding, is_grounded)
    if entry.in_place:
        features = remove_stride(features, encoding)
    elif source in FRONT_FACING_SOURCES and entry.timing != "gait" and entry.posture == STANDING:
        headings = compute_heading(poses)
        if np.abs(headings).max() < MAX_FRONT_ANGLE:
            features = fix_heading(features, -encoding.compute_reference_heading(poses))
    elif entry.strikes:
        features = fix_heading(features, find_strike_heading(features))
    return [
        ActionSegment(
            features=features,
            start=start,
            end=end,
            source=source,
            is_left=bool(entry.side) and detect_left_side(entry.side, features[start:end]),
            has_fingers=has_fingers(poses),
        )
        for start, end in select_ranges(entry, source, features, period)
    ]


def _extract_event_segments(
    poses: Poses, features: Array, label: str
) -> Iterator[tuple[CatalogEntry, ActionSegment]]:
    signals = BodySignals(
        Poses.from_motion(poses.to_motion().resample(conditioning.FPS), poses.body)
    )
    labelled = list(find_labelled_events(signals, label))
    # A limp is no example of a plain walk, nor wiping a window of a wave.
    geometric = [
        e
        for e in find_events(signals)
        if not (labelled and e.kind.startswith(GENERIC_KIND_PREFIXES))
    ]
    scale = FPS / conditioning.FPS
    events = [(e.kind, round(e.start * scale), round(e.end * scale)) for e in labelled + geometric]
    for kind, start, end in [*events, *find_stair_events(features)]:
        end = min(end, len(features))
        for entry in load_catalog():
            if entry.clips.get("event") == kind and not entry.reverse and end - start >= FPS // 2:
                is_left = bool(entry.side) and detect_left_side(entry.side, features[start:end])
                yield (
                    entry,
                    ActionSegment(
                        features=features, start=start, end=end, source="event", is_left=is_left
                    ),
                )


def add_authored_segments(library: ActionLibrary, encoding: SmoothRootEncoding) -> None:
    """Performs each authored pose over the library's standing idles."""
    idles = [
        segment.features[segment.start : segment.end]
        for entry in load_catalog()
        if entry.role == "idle" and entry.posture == "stand"
        for segment in library.segments[entry.name]
        if segment.has_fingers and segment.end - segment.start > (REPEATING_SECONDS + 1) * FPS
        if np.ptp(segment.features[segment.start, channels.ANKLES][2::3]) < MAX_IDLE_STRIDE
        if _compute_wrist_lift(segment) < MAX_IDLE_WRIST_LIFT
    ]
    rng = np.random.default_rng(0)
    for entry in load_catalog():
        if "authored" not in entry.clips or not idles:
            continue
        for _ in range(AUTHORED_VARIANT_COUNT):
            idle = encoding.decode(idles[rng.integers(len(idles))][: 10 * FPS], FPS)
            center = complex(filters.to_floor(idle.pelvis.mean(0)))
            idle = edits.transform_poses(idle, 0, -center)
            idle = edits.transform_poses(idle, -float(compute_heading(idle).mean()))
            poses = perform_authored_pose(AUTHORED_POSES[entry.clips["authored"]], idle, rng)
            features = encoding.encode(poses).astype(np.float16)
            library.segments[entry.name].append(
                ActionSegment(
                    features=features,
                    start=0,
                    end=len(features),
                    source="authored",
                    has_fingers=True,
                )
            )


def _compute_wrist_lift(segment: ActionSegment) -> float:
    """The greatest height of a wrist above the hips, in metres."""
    features = segment.features[segment.start : segment.end]
    heights = features[:, channels.WRISTS][:, 1::3] - features[:, channels.PELVIS][:, 1:2]
    return float(heights.max())


def align_segments(library: ActionLibrary, encoding: SmoothRootEncoding) -> None:
    """Aligns each action's segments, and cuts gaits and rhythmic actions into their cycles."""
    for entry in load_catalog():
        segments = library.segments[entry.name]
        if segments and not entry.side:
            segments = library.segments[entry.name] = align_handedness(segments, encoding)
        if segments and (entry.rhythmic or entry.timing == "gait"):
            library.segments[entry.name] = cut_cycles(entry, segments, encoding) or segments
        elif segments and "authored" not in entry.clips:
            library.segments[entry.name] = align_climaxes(entry, segments, encoding)

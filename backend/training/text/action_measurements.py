"""What a model stores about an action, measured from its segments."""

from collections import defaultdict
from itertools import chain, cycle, islice, zip_longest

import numpy as np

from ...arrays import Array
from ...diffusion import smooth_root as channels
from ...diffusion.smooth_root import SmoothRootEncoding
from ...text.actions import ActionInfo
from ...text.signatures import SIGNATURES_PER_ACTION, compute_signature
from .action_segments import (
    FPS,
    ActionSegment,
)
from .catalog import CatalogEntry
from .classifier_training import list_action_stems

DEFAULT_STEP_SECONDS = 0.55
SIGNATURE_FRAME_COUNT = 4 * FPS


def describe_action(entry: CatalogEntry, segments: list[ActionSegment]) -> ActionInfo:
    """The entry, with the medians of its segments. Each source counts equally."""
    by_source = defaultdict(list)
    for segment in segments:
        by_source[segment.source].append(_measure_segment(entry, segment))
    medians = [np.median(values, axis=0) for values in by_source.values()] or [np.zeros(7)]
    seconds, forward, leftward, turn, climb, period, wrist_speed = (
        np.mean(medians, axis=0).round(3).tolist()
    )
    return ActionInfo(
        name=entry.name,
        timing=entry.timing,
        seconds=seconds,
        start_posture=entry.start_posture,
        end_posture=entry.end_posture,
        role=entry.role,
        side=entry.side,
        layer=entry.layer,
        settles=entry.settles,
        family=entry.family,
        is_plain_gait=entry.is_plain_gait,
        wrist_speed=wrist_speed,
        at_speed=entry.at_speed,
        default_count=entry.default_count,
        weave=entry.weave,
        period=period,
        velocity=(forward, leftward),
        turn=turn,
        climb=climb,
        stems=list_action_stems(entry),
    )


def sample_signatures(
    entry: CatalogEntry, segments: list[ActionSegment], encoding: SmoothRootEncoding
) -> Array:
    """Signatures of random performances, with every source among them."""
    rng = np.random.default_rng(0)
    by_source = defaultdict(list)
    for index in rng.permutation(len(segments)):
        by_source[segments[index].source].append(segments[index])
    interleaved = filter(None, chain.from_iterable(zip_longest(*by_source.values())))
    signatures = []
    for segment in islice(cycle(interleaved), SIGNATURES_PER_ACTION):
        features = segment.features[segment.start : segment.end]
        if entry.timing in ("gait", "continuous"):
            start = rng.integers(max(len(features) - SIGNATURE_FRAME_COUNT, 0) + 1)
            features = features[start : start + SIGNATURE_FRAME_COUNT]
        features = encoding.mirror_features(features) if segment.is_left else features
        signatures.append(compute_signature(features, encoding))
    return np.array(signatures)


def _measure_segment(entry: CatalogEntry, segment: ActionSegment) -> list[float]:
    features = segment.features[segment.start : segment.end].astype(np.float32)
    seconds = len(features) / FPS
    if entry.timing == "gait":
        seconds = segment.period / FPS / 2 or DEFAULT_STEP_SECONDS
    sign = (-1 if segment.is_left else 1) if entry.side else 0
    forward, leftward = features[:, channels.TRAVEL].mean(0) * FPS
    turn, climb = features[:, [channels.TURN_RATE, channels.CLIMB]].sum(0)
    wrist_steps = np.diff(features[:, channels.WRISTS], axis=0).reshape(-1, 3)
    wrist_speed = float(np.linalg.norm(wrist_steps, axis=1).mean()) * FPS
    return [
        seconds,
        forward,
        sign * leftward,
        sign * turn,
        climb,
        segment.period / FPS,
        wrist_speed,
    ]

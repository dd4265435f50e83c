"""Samples a take again while it misses one of its actions, and notes those that stay missing."""

import logging
from dataclasses import replace

from ..arrays import Array
from ..diffusion.model import InpaintingCondition
from ..diffusion.smooth_root import SmoothRootEncoding
from ..reporting import ignore_progress
from .phrase_notes import MAX_NOTE_COUNT, MAX_QUOTED_CHARACTERS
from .signatures import compute_mismatch
from .windows import WindowedSampler

logger = logging.getLogger(__name__)

MAX_CANDIDATE_COUNT = 3
MIN_NOTED_MISMATCH = 1.35  # a smaller one is worth another sample, but is usually a fair take
SEED_STRIDE = 2**31  # between candidates, so that none is another seed's first one


def find_missing_actions(sampler: WindowedSampler, features: Array) -> dict[str, float]:
    """The mismatch of each phrase whose action `features` does not show."""
    model = sampler.model
    layers = [timed for timed in sampler.actions if timed.is_layer]
    mismatches: dict[str, float] = {}
    for timed in sampler.actions:
        is_covered = any(layer.start < timed.end and timed.start < layer.end for layer in layers)
        if timed.words and (timed.is_layer or not is_covered):
            assert isinstance(model.encoding, SmoothRootEncoding)
            mismatch = compute_mismatch(
                features,
                timed,
                model.config.actions[timed.index],
                model.signatures[timed.index].float().cpu().numpy(),
                model.encoding,
            )
            if mismatch > mismatches.get(timed.words, 1):
                mismatches[timed.words] = mismatch
    return mismatches


def sample_best_candidate(
    sampler: WindowedSampler, inpainting: InpaintingCondition | None
) -> Array:
    """A take of several windows gets one candidate, because more would multiply a long wait."""
    is_short = sampler.frame_count <= 2 * sampler.model.config.max_window_frames
    candidates = []
    for _ in range(MAX_CANDIDATE_COUNT if is_short else 1):
        features = sampler.sample(inpainting)
        candidates.append((sum(find_missing_actions(sampler, features).values()), features))
        if not candidates[-1][0]:
            break
        # Progress must not move backwards.
        sampler = replace(sampler, seed=sampler.seed + SEED_STRIDE, on_step=ignore_progress)
    return min(candidates, key=lambda candidate: candidate[0])[1]


def warn_about_missing_actions(sampler: WindowedSampler, features: Array) -> None:
    mismatches = find_missing_actions(sampler, features)
    missing = [words for words, mismatch in mismatches.items() if mismatch > MIN_NOTED_MISMATCH]
    for words in missing[:MAX_NOTE_COUNT]:
        logger.warning(
            'The take may not show "%s". Try another seed, more time or fewer constraints.',
            words[:MAX_QUOTED_CHARACTERS],
        )

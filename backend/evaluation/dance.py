"""Scores a dance model: DIVk, DIVg, BAS, jitter and beat lift."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from ..arrays import Array
from ..audio import synthesis
from ..audio.segments import AudioSegment
from ..dance.request import DanceOptions
from ..datasets.clips import Clip
from ..metrics.dance import compute_dance_scores
from ..motion.bodies import SMPL
from ..pipeline.request import GenerationRequest
from ..training.dance.task import get_clip_style
from ..training.dance.tempo import find_clip_beats
from .comparison import (
    GENERATED_ROW,
    REAL_ROW,
    EvaluationContext,
    Processing,
    ScoreTable,
    TrackPair,
    convert_to_aligned_tracks,
    generate_pairs,
    map_scored_clips,
)


@dataclass(frozen=True, kw_only=True)
class _ClipResult:
    pairs: dict[Processing, TrackPair]
    beats: Array  # seconds


def evaluate_task(context: EvaluationContext) -> dict[Processing, ScoreTable]:
    """Generate a dance for each validation clip, in its style and to its music."""
    generate = partial(_generate_for_clip, context=context)
    results = map_scored_clips(context.validation_clips, generate, context.progress)
    beats = [result.beats for result in results]
    tables = {}
    for processing in Processing:
        pairs = [result.pairs[processing] for result in results]
        real, generated = [pair.real for pair in pairs], [pair.generated for pair in pairs]
        rows = {
            REAL_ROW: compute_dance_scores(real, real, beats),
            GENERATED_ROW: compute_dance_scores(generated, real, beats),
        }
        tables[processing] = ScoreTable(pairs=pairs, rows=rows)
    return tables


def _generate_for_clip(clip: Clip, context: EvaluationContext) -> _ClipResult:
    """A clip with no `audio` gets a tune that is synthesized on its beats."""
    real = clip.load_poses(SMPL)
    beats = find_clip_beats(clip, real)
    options = DanceOptions(
        style=get_clip_style(clip), seed=clip.line_number, model=str(context.model_path)
    )
    with TemporaryDirectory() as directory:
        if clip.has_field("audio"):
            song_path = clip.get_path("audio")
        else:
            song_path = Path(directory, "tune.wav")
            synthesis.write_wav(song_path, synthesis.synthesize_tune(beats))
        request = GenerationRequest(options=options, audio=(AudioSegment(str(song_path)),))
        pairs = generate_pairs(clip.get_text("file"), real, request, context.settings)
    return _ClipResult(pairs=convert_to_aligned_tracks(pairs), beats=beats)

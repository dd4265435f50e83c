"""From a song to a dance. The whole length is sampled at once."""

from collections.abc import Callable
from dataclasses import replace

from torch import Tensor

from ..arrays import Array
from ..constraints.motion_constraints import MotionConstraints
from ..constraints.targets import ConstraintTargets
from ..errors import MamboError
from ..pipeline.constraint_mask import ConstraintMask
from ..pipeline.context import PipelineContext
from ..pipeline.decoding import create_take, decode_window
from ..pipeline.frames import select_audio_frames
from ..pipeline.model_cache import load_model
from ..pipeline.request import GenerationRequest
from ..pipeline.sampling_passes import SamplingPasses
from ..postprocess.stage import ConstraintContext, apply_constraint_steps
from ..postprocess.take import Take
from ..reporting import create_step_callback
from ..staging.timing import shorten_path
from .choreography import Choreography, list_sections, plan_choreography
from .conditioning import FRAMES_PER_BEAT
from .holds import HeldPoses
from .model import DanceModel
from .repeats import RepeatedSections
from .request import DanceOptions
from .song import BeatGrid, analyze_song
from .song_conditioning import build_song_conditioning

BAR_TOLERANCE_SECONDS = 0.1  # a bar line this far outside a loop's range still counts
MAX_PATH_SPEED = 1.5  # m/s


def generate_take(request: GenerationRequest[DanceOptions], context: PipelineContext) -> Take:
    """The dance to `context.audio`, on the model's skeleton, at `request.fps`."""
    options, fps = request.options, request.fps
    assert context.audio is not None
    context.progress(0.1, "Loading the model")
    model = load_model(DanceModel, options, context.device)

    context.progress(0.2, "Finding the beat")
    song = context.audio.analyze(analyze_song)
    grid = song.get_beat_grid(options)
    constraints = shorten_path(request.constraints, MAX_PATH_SPEED, fps)
    if constraints.loop:
        constraints = _snap_loop_to_bars(constraints, grid, fps)
    sections = list_sections(song, constraints, fps)
    plan = None
    if model.config.is_choreographed:
        floor_shares = dict(zip(model.styles, model.floor_shares.tolist(), strict=True))
        plan = plan_choreography(sections, grid, options, constraints, fps, floor_shares)
    times, conditioning, unconditional, guidance, temperature = build_song_conditioning(
        model, song, grid, options, plan
    )
    indices, times = select_audio_frames(constraints, fps, times, FRAMES_PER_BEAT)
    targets = ConstraintTargets(constraints, model.encoding.body, fps)
    mask = ConstraintMask(model, targets, times, faces_audience=True)

    noise = edit_estimate = None
    if plan:
        noise, edit_estimate = _prepare_sampling(model, plan, indices, constraints, options.seed)

    passes = SamplingPasses(mask)
    for inpainting in passes:
        features = model.sample(
            conditioning[indices][None],
            None if unconditional is None else unconditional[indices][None],
            frame_count=len(indices),
            seed=options.seed,
            on_step=create_step_callback(context.progress, "Dancing", 0.3, 0.95),
            inpainting=inpainting,
            guidance=None if guidance is None else guidance[indices],
            temperature=1.0 if temperature is None else temperature[indices],
            overwrite_known=request.post_process,
            noise=noise,
            edit_estimate=edit_estimate,
        )
        passes.add_sample(features[0].double().numpy())

    poses = decode_window(mask, passes.best_features, request.post_process)
    if request.post_process:
        poses = apply_constraint_steps(
            poses, ConstraintContext(targets=targets, pins=mask.pins, stays_on_stage=True)
        )
    beats = _list_beats(grid, constraints, fps)
    return replace(create_take(mask, poses), beats=beats, sections=sections)


def _prepare_sampling(
    model: DanceModel, plan: Choreography, indices: Array, constraints: MotionConstraints, seed: int
) -> tuple[Tensor, Callable[[Tensor], Tensor]]:
    """The `noise` and the `edit_estimate` that make a sample follow `plan`."""
    repeats, holds = RepeatedSections(model, plan, indices), HeldPoses(model, plan, indices)
    # A range that is redone with the same seed must still change.
    noise = repeats.sample_noise([seed, *constraints.pose_frames[:1] % 2**16])
    if constraints.has_position or constraints.loop or len(constraints.target):
        return noise, holds.hold_estimate  # a repeat would not suit its own root and key poses
    return noise, lambda denoised: holds.hold_estimate(repeats.tie_estimate(denoised))


def _snap_loop_to_bars(
    constraints: MotionConstraints, grid: BeatGrid, fps: float
) -> MotionConstraints:
    """Shortens a loop to whole bars. It stays in place unless it has a `speed`."""
    bar_frames = grid.beats[grid.bar_positions == 0] * fps
    tolerance = BAR_TOLERANCE_SECONDS * fps
    bar_frames = bar_frames[
        (bar_frames > constraints.first_frame - tolerance)
        & (bar_frames < constraints.final_frame + tolerance)
    ]
    if len(bar_frames) < 2:
        raise MamboError("A loop needs at least one whole bar of the song.")
    first_frame = max(round(bar_frames[0]), 0)
    last_frame = first_frame + round(bar_frames[-1] - bar_frames[0])
    return replace(constraints, first_frame=first_frame, last_frame=last_frame, anchored=False)


def _list_beats(
    grid: BeatGrid, constraints: MotionConstraints, fps: float
) -> tuple[tuple[float, int], ...]:
    """The frame and the index in its bar of each beat in the generated range."""
    frames = (grid.beats * fps).round(2)
    in_range = (frames >= constraints.first_frame - 0.5) & (frames <= constraints.final_frame + 0.5)
    return tuple(zip(frames[in_range].tolist(), grid.bar_positions[in_range].tolist(), strict=True))

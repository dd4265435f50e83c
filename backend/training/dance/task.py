"""Prepares a ChoreoMamba model and its training data from a clip folder."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch

from ...arrays import Array
from ...dance.conditioning import FRAMES_PER_BEAT, StyleTargets
from ...dance.config import CONFIGS
from ...dance.model import DanceModel
from ...datasets.clips import Clip, map_clips, split_clips
from ...diffusion.encodings import PoseEncoding
from ...errors import MamboError
from ...metrics import motion as metrics
from ...motion.poses import Poses
from ...settings import RuntimeSettings
from ..recipe import FINE_TUNING_MAX_FRAMES
from ..request import TrainingRequest
from ..task import TaskDefinition, TrainingTask, ValidationSet, get_directory_name, plan_styles
from .idle import RestPose, find_rest_pose, synthesize_idle
from .paired_dataset import PairedClip, PairedDanceDataset, fit_music_pca
from .preprocessing import (
    DanceClip,
    clean_clip,
    encode_dance_clips,
    resample_to_beat_grid,
    sharpen_timing,
)
from .recipes import RECIPES
from .spliced_dataset import SplicedDanceDataset
from .style_targets import STYLE_TARGETS
from .tempo import analyze_clip_song, find_clip_beats
from .travel import add_travel

PAIRED_FPS = 30
NORMALIZATION_STRIDE = 3  # frames
VALIDATION_FRAME_COUNT = 512
IDLE_POSE_COUNT = 24
MIN_PEAK_SPEED = 0.04  # m/beat
MAX_SHARPENED_GROOVE = 0.2
MAX_FINE_TUNED_GUIDANCE = 2.0  # more pulls a style that has few clips away from those clips


@dataclass(frozen=True, kw_only=True)
class _PreparedClip:
    original: DanceClip
    augmented: list[DanceClip]
    rest_pose: RestPose


def get_clip_style(clip: Clip) -> str:
    """Return the clip's `style`, in the lower case in which models store it."""
    return clip.get_text("style").casefold()


def prepare_task(
    clips: list[Clip], request: TrainingRequest, _settings: RuntimeSettings
) -> TrainingTask:
    """Create or load the model, and preprocess `clips` for what its config is conditioned on."""
    styles = sorted(set(map_clips(clips, get_clip_style)))
    if not styles:
        raise MamboError("None of the clips has a 'style'. Give them one with --name.")
    if request.start_model:
        start_style, all_styles = plan_styles(request.start_model, styles)
        model = DanceModel.load(request.start_model, start_style).add_styles(all_styles)
    else:
        model = DanceModel(CONFIGS[request.config], styles)
    train_clips, validation_clips = split_clips([clip for clip in clips if clip.has_field("style")])
    if model.config.listens_to == "rhythm":
        task = _prepare_rhythm_task(model, train_clips, validation_clips)
    else:
        task = _prepare_audio_task(model, train_clips, validation_clips)
    if request.start_model and task.frame_count < FINE_TUNING_MAX_FRAMES:
        guidance = min(model.diffusion.guidance, MAX_FINE_TUNED_GUIDANCE)
        model.config = replace(model.config, diffusion=replace(model.diffusion, guidance=guidance))
    return task


def _count_frames(features: list[Array]) -> int:
    return sum(len(clip_features) for clip_features in features)


def _prepare_paired_clip(clip: Clip, model: DanceModel) -> PairedClip:
    body, song = model.encoding.body, analyze_clip_song(clip)
    poses = Poses.from_motion(clip.load_poses(body).to_motion().resample(PAIRED_FPS), body)
    features = model.encoding.encode(poses)[: int(PAIRED_FPS * song.spectrum.seconds)]
    return PairedClip(
        features=features.astype(np.float32),
        music_features=song.spectrum.compute_music_features(song.beats, len(features)),
        style_index=model.styles.index(get_clip_style(clip)),
    )


def _prepare_audio_task(
    model: DanceModel, train_clips: list[Clip], validation_clips: list[Clip]
) -> TrainingTask:
    prepare_clip = partial(_prepare_paired_clip, model=model)
    train_pairs = map_clips(train_clips, prepare_clip)
    model.fit_normalization([pair.features[::NORMALIZATION_STRIDE] for pair in train_pairs])
    if not model.music_axes.any():
        fit_music_pca(model, train_pairs)
    validation = None
    if validation_pairs := map_clips(validation_clips, prepare_clip):
        validation = ValidationSet(
            sample_example=PairedDanceDataset(model, validation_pairs).sample_example,
            frame_count=VALIDATION_FRAME_COUNT,
            fps=PAIRED_FPS,
        )
    return TrainingTask(
        model=model,
        create_info=model.create_info,
        recipe=RECIPES["audio"],
        sample_example=PairedDanceDataset(model, train_pairs).sample_example,
        frame_count=_count_frames([pair.features for pair in train_pairs]),
        validation=validation,
        trained_styles=sorted({model.styles[pair.style_index] for pair in train_pairs}),
    )


def _prepare_rhythm_clip(clip: Clip, encoding: PoseEncoding) -> _PreparedClip:
    poses = clean_clip(clip, encoding)
    poses = resample_to_beat_grid(poses, find_clip_beats(clip, poses))
    routine = clip.get_text("routine", clip.get_text("file"))
    encode = partial(
        encode_dance_clips, encoding=encoding, style=get_clip_style(clip), routine=routine
    )
    original, *augmented = encode(poses)
    peak_speed = np.exp(original.descriptors[:, 0].max())
    if peak_speed < MIN_PEAK_SPEED:
        raise MamboError(f"Peak speed is {peak_speed:.3f} m/beat; the minimum is {MIN_PEAK_SPEED}.")
    if original.descriptors[:, 1].mean() < MAX_SHARPENED_GROOVE:
        augmented += encode(sharpen_timing(poses))
    return _PreparedClip(original=original, augmented=augmented, rest_pose=find_rest_pose(poses))


def _list_variants(clips: list[_PreparedClip]) -> list[DanceClip]:
    return [variant for clip in clips for variant in (clip.original, *clip.augmented)]


def _synthesize_idle_clips(clips: list[_PreparedClip], encoding: PoseEncoding) -> list[DanceClip]:
    rng = np.random.default_rng(0)
    rest_poses = sorted((clip.rest_pose for clip in clips), key=lambda rest_pose: rest_pose.cost)
    idle_clips = []
    for rest_pose in rest_poses[:IDLE_POSE_COUNT]:
        idle = synthesize_idle(rest_pose.pose, rng)
        idle_clips += encode_dance_clips(idle, encoding, style="", routine="")
    return idle_clips


def _prepare_rhythm_task(
    model: DanceModel, train_clips: list[Clip], validation_clips: list[Clip]
) -> TrainingTask:
    prepare_clip = partial(_prepare_rhythm_clip, encoding=model.encoding)
    prepared = map_clips(train_clips, prepare_clip)
    dances = _list_variants(prepared)
    frame_count = _count_frames([clip.original.features for clip in prepared])
    is_fine_tuning = bool(model.mean.any()) and frame_count < FINE_TUNING_MAX_FRAMES / 2
    if is_fine_tuning:
        # A fine-tuned style keeps its timing, and its left and right.
        dances = [clip.original for clip in prepared]
    model.fit_normalization([dance.features[::NORMALIZATION_STRIDE] for dance in dances])
    create_dataset = partial(
        SplicedDanceDataset,
        idle_clips=_synthesize_idle_clips(prepared, model.encoding),
        styles=model.styles,
        feature_scale=model.scale.cpu().numpy(),
        is_choreographed=model.config.is_choreographed,
    )
    dataset = create_dataset(dances)
    adapt_to_mask = None
    if model.config.is_choreographed:
        adapt_to_mask = partial(add_travel, groups=model.encoding.groups)
        for style_index, bars in dataset.bars_by_style.items():
            model.floor_shares[style_index] = bars.compute_floor_share()
            targets = None if is_fine_tuning else STYLE_TARGETS.get(model.styles[style_index])
            model.style_targets[style_index] = torch.tensor(targets or StyleTargets())
    validation = None
    if validation_dances := _list_variants(map_clips(validation_clips, prepare_clip)):
        # Frames on the beat grid are scored at 30 fps, which is 112.5 BPM.
        beats = np.arange(0, VALIDATION_FRAME_COUNT + 1, FRAMES_PER_BEAT) / metrics.FPS
        validation = ValidationSet(
            sample_example=create_dataset(validation_dances).sample_example,
            frame_count=VALIDATION_FRAME_COUNT,
            fps=metrics.FPS,
            extra_metrics={"beat_lift": partial(metrics.compute_beat_lift, beats=beats)},
        )
    return TrainingTask(
        model=model,
        create_info=model.create_info,
        recipe=RECIPES["choreography" if model.config.is_choreographed else "rhythm"],
        sample_example=dataset.sample_example,
        adapt_to_mask=adapt_to_mask,
        frame_count=_count_frames([dance.features for dance in dances]),
        validation=validation,
        trained_styles=sorted({dance.style for dance in dances}),
    )


DEFINITION = TaskDefinition(name_field="style", infer_name=get_directory_name, prepare=prepare_task)

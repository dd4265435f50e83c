"""Prepares a MambaGesture model and its training data from a clip folder."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...audio.decoding import load_audio_mix
from ...audio.segments import AudioSegment
from ...audio.transcripts import read_textgrid, read_transcript
from ...datasets.clips import Clip, map_clips, split_clips
from ...errors import MamboError
from ...gesture.conditioning import SpeechFeatureExtractor
from ...gesture.config import CONFIGS
from ...gesture.model import GestureModel
from ...gesture.recording import Recording
from ...gesture.request import GestureOptions
from ...gesture.speech import Speech
from ...gesture.voice import Voice
from ...metrics.gesture import compute_wrist_speed
from ...motion.bodies import BEAT
from ...motion.poses import Poses
from ...reporting import ignore_progress
from ...settings import RuntimeSettings
from ...weights.model_file import read_model_info
from ..request import TrainingRequest
from ..task import TaskDefinition, TrainingTask, ValidationSet, get_directory_name, plan_styles
from .dataset import GestureDataset, PairedClip
from .library import GestureLibrary, extract_library, merge_libraries
from .recipes import RECIPES
from .stance import plant_feet
from .styles import SPEAKER_STYLES, get_speaker_name

COMPOSING_RECIPE = "shipped"  # it plants the feet, and adds composed examples to the real ones
NORMALIZATION_EXAMPLE_COUNT, NORMALIZATION_FRAME_COUNT = 500, 100
VALIDATION_SECONDS = 12


@dataclass(frozen=True, kw_only=True)
class _PreparedClip:
    speech: Speech
    pair: PairedClip | None  # None if the clip has no motion


def get_clip_speaker(clip: Clip) -> str:
    """Return the name under which a model stores the clip's `performer`."""
    return get_speaker_name(clip.get_text("performer", "speaker"))


def has_paired_motion(clip: Clip) -> bool:
    """Whether the clip has both motion and speech."""
    return clip.has_field("file") and clip.has_field("audio")


def list_speakers(clips: list[Clip], recipe_name: str) -> list[str]:
    """Return the synthetic speakers, if labelled strokes exist for them, then the real ones."""
    speakers: list[str] = []
    if recipe_name == COMPOSING_RECIPE and any(clip.has_field("label") for clip in clips):
        speakers += SPEAKER_STYLES
    speakers += sorted({get_clip_speaker(clip) for clip in clips if has_paired_motion(clip)})
    return list({speaker.casefold(): speaker for speaker in speakers}.values())


def load_clip_speech(
    clip: Clip, settings: RuntimeSettings, has_stress: bool
) -> tuple[Voice, Speech]:
    """Word times come from a TextGrid, or else from Whisper, corrected by any other transcript."""
    recording = Recording(load_audio_mix([AudioSegment(str(clip.get_path("audio")))]))
    if clip.get_text("words", "").lower().endswith(".textgrid"):
        visemes = (
            recording.transcribe(settings, [], ignore_progress).visemes if has_stress else None
        )
        words = read_textgrid(clip.get_path("words"))
        return recording.voice, Speech(recording.prosody, words, visemes)
    transcript = read_transcript(str(clip.get_path("words"))) if clip.has_field("words") else []
    speech = recording.transcribe(settings, transcript, ignore_progress)
    return recording.voice, speech if has_stress else replace(speech, visemes=None)


def prepare_task(
    clips: list[Clip], request: TrainingRequest, settings: RuntimeSettings
) -> TrainingTask:
    """Create or load the model, analyze the speech in `clips` and extract their strokes."""
    train_clips, validation_clips = split_clips(clips)
    model, speakers = _create_model(clips, request)
    fps = model.config.fps
    library = GestureLibrary()
    if model.config.recipe == COMPOSING_RECIPE:
        motion_clips = [clip for clip in train_clips if clip.has_field("file")]
        library = merge_libraries(map_clips(motion_clips, partial(extract_library, fps=fps)))
    extractor = SpeechFeatureExtractor(model.config, settings.online)
    prepare_clip = partial(_prepare_clip, model=model, extractor=extractor, settings=settings)

    def create_dataset(split: list[Clip]) -> GestureDataset | None:
        prepared = map_clips([clip for clip in split if clip.has_field("audio")], prepare_clip)
        pairs = [clip.pair for clip in prepared if clip.pair]
        dataset = GestureDataset(model, pairs, [clip.speech for clip in prepared], library)
        return dataset if dataset.clips or dataset.speeches else None

    train_dataset = create_dataset(train_clips)
    if train_dataset is None:
        raise MamboError("None of the clips has motion with its speech in 'audio'.")
    examples = [
        train_dataset.sample_example(np.random.default_rng(seed), NORMALIZATION_FRAME_COUNT)
        for seed in range(NORMALIZATION_EXAMPLE_COUNT)
    ]
    model.fit_normalization([features for features, _ in examples])
    validation = None
    if validation_dataset := create_dataset(validation_clips):
        validation = ValidationSet(
            sample_example=validation_dataset.sample_example,
            frame_count=VALIDATION_SECONDS * fps,
            fps=fps,
            extra_metrics={"wrist_speed": compute_wrist_speed},
        )
    return TrainingTask(
        model=model,
        create_info=model.create_info,
        recipe=RECIPES[model.config.recipe],
        sample_example=train_dataset.sample_example,
        frame_count=train_dataset.frame_count,
        validation=validation,
        trained_styles=speakers,
    )


def _create_model(clips: list[Clip], request: TrainingRequest) -> tuple[GestureModel, list[str]]:
    """Return the model, and those of its speakers that `clips` train."""
    if not request.start_model:
        config = CONFIGS[request.config]
        speakers = list_speakers(clips, config.recipe)
        return GestureModel(config, speakers), speakers
    speakers = list_speakers(clips, read_model_info(request.start_model, None).config["recipe"])
    start_speaker, all_speakers = plan_styles(request.start_model, speakers)
    model = GestureModel.load(request.start_model, start_speaker).add_speakers(all_speakers)
    return model, speakers


def _prepare_clip(
    clip: Clip, model: GestureModel, extractor: SpeechFeatureExtractor, settings: RuntimeSettings
) -> _PreparedClip:
    emotion = GestureOptions(emotion=clip.get_text("emotion", "")).normalized_emotion
    voice, speech = load_clip_speech(clip, settings, model.config.has_stress)
    if not clip.has_field("file"):
        return _PreparedClip(speech=speech, pair=None)
    fps = model.config.fps
    poses = Poses.from_motion(clip.load_poses(BEAT).to_motion().resample(fps), BEAT)
    if model.config.recipe == COMPOSING_RECIPE:
        poses = plant_feet(poses)
    features = model.encoding.encode(poses)
    frame_count = min(len(features), int(speech.seconds * fps))
    if frame_count < fps:
        raise MamboError(
            f"The motion and the speech overlap for {frame_count / fps:.2f} s; the minimum is 1."
        )
    pair = PairedClip(
        features=features[:frame_count].astype(np.float16),
        speech_features=extractor.extract_features(voice, speech, frame_count).astype(np.float16),
        speaker=get_clip_speaker(clip),
        emotion=emotion,
    )
    return _PreparedClip(speech=speech, pair=pair)


DEFINITION = TaskDefinition(
    name_field="performer", infer_name=get_directory_name, prepare=prepare_task
)

"""From speech to a take. The whole length is sampled at once."""

from dataclasses import replace

import numpy as np
import torch

from ..arrays import Array
from ..audio.transcripts import read_transcript
from ..constraints.targets import ConstraintTargets
from ..diffusion.model import InpaintingCondition
from ..errors import MamboError
from ..face.lines import SpokenLine
from ..motion import filters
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
from .conditioning import load_feature_extractor
from .config import GestureConfig
from .model import GestureModel
from .recording import Recording
from .request import GestureOptions
from .speech import Speech

MIN_FRAME_COUNT = 64
SPEAKING_SIGMA_SECONDS = 0.25
TOKEN_MULTIPLE = 4  # a range is sampled in multiples of this many tokens


def generate_take(request: GenerationRequest[GestureOptions], context: PipelineContext) -> Take:
    """The gestures to `context.audio`, on the model's skeleton, at `request.fps`."""
    options = request.options
    assert context.audio is not None
    transcript = read_transcript(options.transcript)
    recording = context.audio.analyze(Recording)
    if not recording.voice.phrases:
        raise MamboError(f"No speech was detected in {context.audio.name}.")
    context.progress(0.1, "Loading the model")
    model = load_model(GestureModel, options, context.device)
    config, patch = model.config, model.config.denoiser.patch

    speech = recording.transcribe(
        context.settings,
        transcript,
        create_step_callback(context.progress, "Transcribing", 0.15, 0.75),
    )
    frame_count = max(int(recording.seconds * config.fps / patch + 2) * patch, MIN_FRAME_COUNT)
    extractor = load_feature_extractor(config, context.settings.online)
    model_speech = speech if config.has_stress else replace(speech, visemes=None)
    speech_features = extractor.extract_features(recording.voice, model_speech, frame_count)
    indices, times = select_audio_frames(
        request.constraints,
        request.fps,
        np.arange(frame_count) / config.fps,
        patch * TOKEN_MULTIPLE,
    )
    is_in_audio = (times >= 0) & (times < frame_count / config.fps)
    conditioning = model.build_conditioning(
        speech_features[indices] * is_in_audio[:, None],
        model.create_info({}).get_style_index(options.speaker),
        options.normalized_emotion,
        options.strength,
        options.listening,
        options.seated,
    )
    unconditional = None
    if model.diffusion.guidance != 1:
        unconditional = torch.from_numpy(model.build_unconditional(conditioning))[None]

    targets = ConstraintTargets(request.constraints, model.encoding.body, request.fps)
    mask = ConstraintMask(model, targets, times)

    passes = SamplingPasses(mask)
    for inpainting in passes:
        features = model.sample(
            torch.from_numpy(conditioning)[None],
            unconditional,
            frame_count=len(indices),
            seed=options.seed,
            on_step=create_step_callback(context.progress, "Gesturing", 0.75, 0.95),
            inpainting=inpainting,
            overwrite_known=request.post_process,
            temperature=_compute_temperature(
                config, conditioning[:, :1] * (not options.listening), inpainting
            ),
        )
        passes.add_sample(features[0].numpy())

    poses = decode_window(mask, passes.best_features, request.post_process)
    if request.post_process:
        poses = apply_constraint_steps(
            poses, ConstraintContext(targets=targets, avoids_own_body=True)
        )
    return replace(create_take(mask, poses), lines=(_describe_line(recording, speech, options),))


def _compute_temperature(
    config: GestureConfig, speaking: Array, inpainting: InpaintingCondition | None
) -> torch.Tensor:
    """(frames, 1). It is 1 near a given pose, which the network meets less well with more noise."""
    sigma = SPEAKING_SIGMA_SECONDS * config.fps
    weights = filters.compute_envelope(speaking.astype(np.float32), sigma)
    if inpainting:
        is_given = inpainting.mask[0].all(-1, keepdim=True).float().numpy()
        weights *= 1 - filters.compute_envelope(is_given, sigma)
    return torch.from_numpy(1 + (config.speech_temperature - 1) * weights).float()


def _describe_line(recording: Recording, speech: Speech, options: GestureOptions) -> SpokenLine:
    accent_times, accent_strengths = speech.prosody.accents
    return SpokenLine(
        seconds=recording.seconds,
        visemes=None if options.listening else speech.visemes,
        phrases=np.array(recording.voice.phrases),
        accent_times=accent_times,
        accent_strengths=accent_strengths,
        emotion=options.normalized_emotion,
        strength=options.strength,
        is_listening=options.listening,
    )

"""Gesture training examples: real motion with its speech, and motion composed for other speech."""

from copy import deepcopy
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ...arrays import Array
from ...audio.transcripts import Word
from ...gesture.model import GestureModel
from ...gesture.request import EMOTIONS, MAX_STRENGTH
from ...gesture.speech import MEANINGS, Speech, compute_cue_features
from .composer import GestureComposer, Situation
from .library import GestureLibrary
from .planning import Accents, StrokePlanner
from .styles import EMOTION_STYLES, SPEAKER_STYLES, combine_styles

EQUAL_MIX_MINUTES = 30  # of real motion, at which half of the examples are real
SPEECH_DROPOUT = 0.1  # for classifier-free guidance
LABEL_DROPOUT = 0.04  # of the speaker, and independently of the emotion

# Seconds composed before and after an example, so that it can start or end during a stroke.
PRE_ROLL_SECONDS, POST_ROLL_SECONDS = 3, 1
# A window may start this long before its recording, or end this long after it.
LEADING_SILENCE_SECONDS, TRAILING_SILENCE_SECONDS = 4, 3
LISTENER_PROBABILITY, SEATED_PROBABILITY = 0.22, 0.18
EXTRA_NEUTRAL_PROBABILITY = 0.15
FULL_STRENGTH_PROBABILITY = 0.6
MIN_STRENGTH = 0.2
RANDOM_CUES_PROBABILITY = 0.7
MAX_CUE_FRACTION = 0.25  # of the words
RANDOM_CUE_KINDS = (*MEANINGS, "me", "you", "no")  # the repeats double those weights


@dataclass(frozen=True, eq=False, kw_only=True)
class PairedClip:
    features: Array  # (frames, channels)
    speech_features: Array  # (frames, speech channels)
    speaker: str
    emotion: str


@dataclass(frozen=True, eq=False, kw_only=True)
class _SpeechWindow:
    """Times are in seconds from the first frame."""

    prosody: Array  # (frames, prosody channels); the first is voice activity
    accents: Accents
    cues: list[Word]


class GestureDataset:
    """`speeches` are used for composed examples, if `library` has both strokes and idles."""

    def __init__(
        self,
        model: GestureModel,
        clips: list[PairedClip],
        speeches: list[Speech],
        library: GestureLibrary,
    ) -> None:
        # Only the layout of the conditions is needed, so workers get a model with no weights.
        self.model = deepcopy(model).to("meta")
        self.fps = model.config.fps
        self.speakers = [name.casefold() for name in model.speakers]
        self.clips = clips
        self.clip_lengths = np.array([len(clip.features) for clip in clips])
        self.speeches = speeches if library.can_compose else []
        self.real_probability = 1.0
        if self.speeches:
            real_minutes = self.clip_lengths.sum() / self.fps / 60
            self.real_probability = real_minutes / (real_minutes + EQUAL_MIX_MINUTES)
            self.planner = StrokePlanner(library.strokes)
            self.composer = GestureComposer(library, self.fps)
            self.prosodies = [
                speech.prosody.compute_features(np.arange(0, speech.seconds, 1 / self.fps))
                for speech in speeches
            ]
            self.cues = [speech.cues for speech in speeches]

    @property
    def frame_count(self) -> int:
        """The size of an epoch: the frames of real motion, or of speech if that is more."""
        speech_seconds = sum(speech.seconds for speech in self.speeches)
        return int(max(self.clip_lengths.sum(), speech_seconds * self.fps))

    def sample_example(self, rng: Generator, frame_count: int) -> tuple[Array, Array]:
        """Return (frames, channels) features and their conditions."""
        if rng.random() < self.real_probability:
            features, conditions = self._sample_real_example(rng, frame_count)
        else:
            features, conditions = self._sample_composed_example(rng, frame_count)
        if rng.random() < SPEECH_DROPOUT:
            conditions = self.model.build_unconditional(conditions)
        # The conditions end with the speaker's columns and then the emotion's.
        emotion_start = conditions.shape[1] - len(EMOTIONS)
        speaker_start = emotion_start - len(self.speakers)
        for columns in (slice(speaker_start, emotion_start), slice(emotion_start, None)):
            if rng.random() < LABEL_DROPOUT:
                conditions[:, columns] = 0
        return features.astype(np.float32), conditions

    def _sample_real_example(self, rng: Generator, frame_count: int) -> tuple[Array, Array]:
        probabilities = self.clip_lengths / self.clip_lengths.sum()
        clip = self.clips[rng.choice(len(self.clips), p=probabilities)]
        start = rng.integers(max(len(clip.features) - frame_count, 0) + 1)
        # A clip that is shorter than the window is extended by reflection.
        last = len(clip.features) - 1
        frames = last - np.abs((start + np.arange(frame_count)) % (2 * last) - last)
        speaker_index = self.speakers.index(clip.speaker.casefold())
        conditions = self.model.build_conditioning(
            clip.speech_features[frames], speaker_index, clip.emotion, 1, False
        )
        return clip.features[frames], conditions

    def _sample_composed_example(self, rng: Generator, frame_count: int) -> tuple[Array, Array]:
        padded_frame_count = frame_count + (PRE_ROLL_SECONDS + POST_ROLL_SECONDS) * self.fps
        speech = self._sample_speech_window(rng, padded_frame_count)
        speaker = list(SPEAKER_STYLES)[rng.integers(len(SPEAKER_STYLES))]
        emotion, strength = _sample_emotion(rng)
        style = combine_styles(SPEAKER_STYLES[speaker], EMOTION_STYLES[emotion], strength)
        is_listening = rng.random() < LISTENER_PROBABILITY
        is_seated = self.model.config.has_seated_flag and rng.random() < SEATED_PROBABILITY
        situation = Situation(
            voice_activity=speech.prosody[:, 0],
            accents=speech.accents,
            style=style,
            is_seated=is_seated,
        )
        if is_listening:
            features = self.composer.compose_listener(rng, situation)
        else:
            plan = self.planner.plan_strokes(rng, speech.accents, speech.cues, style)
            features = self.composer.compose_speaker(rng, situation, plan)
        cue_features = compute_cue_features(speech.cues, np.arange(padded_frame_count) / self.fps)
        speech_features = np.hstack([speech.prosody, cue_features])
        window = slice(PRE_ROLL_SECONDS * self.fps, PRE_ROLL_SECONDS * self.fps + frame_count)
        conditions = self.model.build_conditioning(
            speech_features[window],
            self.speakers.index(speaker),
            emotion,
            strength,
            is_listening,
            is_seated,
        )
        return features[window], conditions

    def _sample_speech_window(self, rng: Generator, frame_count: int) -> _SpeechWindow:
        """Cut a window from a recording, which is padded with silence at both ends."""
        index = rng.integers(len(self.speeches))
        speech, prosody = self.speeches[index], self.prosodies[index]
        first_frame = rng.integers(
            -LEADING_SILENCE_SECONDS * self.fps,
            max(len(prosody) - frame_count, 0) + TRAILING_SILENCE_SECONDS * self.fps,
        )
        frames = first_frame + np.arange(frame_count)
        in_recording = (frames >= 0) & (frames < len(prosody))
        start, duration = first_frame / self.fps, frame_count / self.fps

        accent_times, accent_strengths = speech.prosody.accents
        in_window = (accent_times > start) & (accent_times < start + duration)
        cues = self.cues[index]
        if rng.random() < RANDOM_CUES_PROBABILITY:
            cues = _sample_random_cues(rng, speech.words)
        cues = [Word(cue.text, cue.start - start, cue.end - start) for cue in cues]
        return _SpeechWindow(
            prosody=prosody[frames.clip(0, len(prosody) - 1)] * in_recording[:, None],
            accents=Accents(accent_times[in_window] - start, accent_strengths[in_window]),
            cues=[cue for cue in cues if 0 < cue.start < duration],
        )


def _sample_emotion(rng: Generator) -> tuple[str, float]:
    """Return an emotion and its strength."""
    emotion = EMOTIONS[rng.integers(len(EMOTIONS))]
    if rng.random() <= EXTRA_NEUTRAL_PROBABILITY:
        emotion = "neutral"
    if rng.random() < FULL_STRENGTH_PROBABILITY:
        return emotion, 1.0
    return emotion, rng.uniform(MIN_STRENGTH, MAX_STRENGTH)


def _sample_random_cues(rng: Generator, words: list[Word]) -> list[Word]:
    """Assign random cue kinds to random words.

    The network receives a word's cue kind and not its phonemes, so any assignment is consistent.
    This oversamples the rare kinds, and prevents memorization of a recording.
    """
    cue_fraction = rng.uniform(0, MAX_CUE_FRACTION)
    indices = np.flatnonzero(rng.random(len(words)) < cue_fraction)
    return [
        words[index]._replace(text=RANDOM_CUE_KINDS[rng.integers(len(RANDOM_CUE_KINDS))])
        for index in indices
    ]

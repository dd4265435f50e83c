"""The words, cues and accents that are extracted from a recording."""

import numpy as np
import pytest

from mambo.backend.audio.synthesis import compute_beat_times, synthesize_tune
from mambo.backend.gesture.recording import Recording
from mambo.backend.gesture.speech import classify_word
from mambo.backend.reporting import ignore_progress
from mambo.backend.settings import RuntimeSettings
from support.speech import SAMPLE_RATE, SENTENCE, create_silence, synthesize_speech

MARGIN_SECONDS = 0.4


def test_meanings_match_whole_words_only():
    words = ["i'm", "you", "can't", "know", "ice", "young"]
    assert list(map(classify_word, words)) == ["me", "you", "no", "", "", ""]


@pytest.mark.parametrize("music_gain", [0, 0.15])
def test_no_words_or_accents_are_detected_between_phrases(music_gain):
    line = synthesize_speech(SENTENCE)
    line_seconds = len(line) / SAMPLE_RATE
    samples = np.concatenate([create_silence(6), line, create_silence(35), line, create_silence(8)])
    samples += music_gain * synthesize_tune(compute_beat_times([(110, 70)]))[: len(samples)]
    speech = Recording(samples).transcribe(RuntimeSettings(), [], ignore_progress)

    word_times = np.array([word.start for word in speech.words])
    accent_times, _ = speech.prosody.accents
    for times, min_count in ((word_times, 8), (accent_times, 3)):
        in_first_line, in_second_line = (
            (times > start - MARGIN_SECONDS) & (times < start + line_seconds + MARGIN_SECONDS)
            for start in (6, 41 + line_seconds)
        )
        assert (in_first_line | in_second_line).all()
        assert min(in_first_line.sum(), in_second_line.sum()) >= min_count
    assert {"me", "you"} <= {cue.text for cue in speech.cues}


def test_accent_times_do_not_depend_on_amplitude():
    loud_times, _ = Recording(synthesize_speech(SENTENCE)).prosody.accents
    quiet_times, _ = Recording(synthesize_speech(SENTENCE) * np.float32(0.003)).prosody.accents
    assert len(loud_times) > 3
    assert quiet_times == pytest.approx(loud_times, abs=0.02)

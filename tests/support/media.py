"""Encodes audio in other formats, with PyAV."""

from pathlib import Path

import av
import librosa
import numpy as np
import soundfile

CODECS = {".wav": "pcm_s16le", ".flac": "flac", ".ogg": "libopus"}
DEFAULT_CODEC = "aac"
VIDEO_FPS = 30
VIDEO_SIZE = 32  # pixels on each side


def convert_audio(source, target, rate=48000, layout="stereo"):
    """The suffix of `target` selects the format. An .mp4 file also gets a black video stream."""
    suffix = Path(target).suffix.lower()
    if suffix == ".mp3":  # PyAV's LAME fails on its last frame at some rates
        samples, _ = librosa.load(source, sr=rate)
        if layout == "stereo":
            samples = np.column_stack([samples, samples])
        soundfile.write(target, samples, rate)
        return target
    with av.open(str(source)) as reader, av.open(str(target), "w") as writer:
        video = None
        if suffix == ".mp4":
            video = writer.add_stream("mpeg4", VIDEO_FPS, width=VIDEO_SIZE, height=VIDEO_SIZE)
        audio = writer.add_stream(CODECS.get(suffix, DEFAULT_CODEC), rate, layout=layout)
        for frame in [*reader.decode(audio=0), None]:
            writer.mux(audio.encode(frame))
        if video:
            black = np.zeros((VIDEO_SIZE, VIDEO_SIZE, 3), np.uint8)
            for _ in range(VIDEO_FPS * reader.duration // av.time_base):
                writer.mux(video.encode(av.VideoFrame.from_ndarray(black)))
            writer.mux(video.encode(None))
    return target

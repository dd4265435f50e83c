"""Decodes one audio file to mono with PyAV, with the timing that Blender's sequencer gives it.

Like Blender, it drops the packets that cannot be decoded and puts nothing in their place. If the
sample rate or channel count changes within a file, Blender plays the rest as if it had the initial
format, and so at another speed. That is reproduced too.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from ..arrays import Array
from ..errors import MamboError
from ..files import check_input_file
from .segments import check_duration

logger = logging.getLogger(__name__)

INVERTED_CORRELATION = -0.5  # below this, one channel of a stereo file has inverted polarity
# For speed, the correlation is measured on the first codec frames and then on a sample of them.
POLARITY_INITIAL_FRAMES = 200
POLARITY_FRAME_STRIDE = 17
STEREO_DOWNMIX_GAIN = np.float32(np.sqrt(0.5))  # as in FFmpeg's downmix
MIN_MISSING_SECONDS = 0.5  # a file this much shorter than its header says is truncated
MIN_TRUNCATION_SIZE_RATIO = 1.02  # the declared size over the actual size
# Without a header, FFmpeg estimates the duration of these formats from the first bit rate.
ESTIMATED_DURATION_FORMATS = ("mp3", "aac")
MIN_WAV_PLACEHOLDER_BYTES = 0x7FFF0000  # streaming encoders declare about 2 or 4 GB


def read_mono_samples(path: Path, sample_rate: int, end_seconds: float | None = None) -> Array:
    """Return the float32 samples of `path`. Decoding stops soon after `end_seconds`.

    Logs a warning for damage, truncation, a change of format, or several sound tracks.
    """
    check_input_file(path)
    with _open_container(path) as container:
        decoder = _Decoder(path, container, sample_rate, invert_right=False)
        samples = decoder.decode_samples(end_seconds)
        decoder.log_warnings(len(samples) / sample_rate)
    if decoder.has_inverted_channel():
        with _open_container(path) as container:
            decoder = _Decoder(path, container, sample_rate, invert_right=True)
            samples = decoder.decode_samples(end_seconds)
    return np.nan_to_num(samples, copy=False, posinf=0, neginf=0)


@contextmanager
def _open_container(path: Path) -> Iterator[InputContainer]:
    # An open file and no protocols, so that neither a name nor a playlist can reach anything else.
    try:
        with (
            path.open("rb") as file,
            av.open(file, "r", options={"protocol_whitelist": ""}) as container,
        ):
            if not container.streams.audio:
                raise MamboError(f"{path.name} has no sound in it.")
            yield container
    except (av.FFmpegError, OSError, ValueError) as error:
        raise MamboError(f"{path.name} is not audio that can be read.") from error


class _Decoder:
    """One decoding pass over a file, and the defects that it found."""

    def __init__(
        self, path: Path, container: InputContainer, sample_rate: int, invert_right: bool
    ) -> None:
        self.path = path
        self.container = container
        self.stream = container.streams.audio[0]
        self.sample_rate = sample_rate
        self.invert_right = invert_right
        self.channel_products = np.zeros((2, 2))  # the Gram matrix of left and right
        self.position_seconds = 0.0
        self.damage_seconds: float | None = None  # the first dropped packet before the end
        self.format_change_seconds: float | None = None
        self.reached_end = False

    def decode_samples(self, end_seconds: float | None) -> Array:
        container_seconds = (self.container.duration or 0) / av.time_base
        check_duration(self.path.name, end_seconds or container_seconds)
        chunks = [np.zeros(0, np.float32)]
        for chunk in self._generate_resampled_chunks(end_seconds):
            channels = chunk.to_ndarray()
            if len(channels) == 2:
                chunks.append(STEREO_DOWNMIX_GAIN * (channels[0] - channels[1]))
            else:
                chunks.append(channels[0])
        samples = np.concatenate(chunks)
        if self.format_change_seconds is not None and container_seconds:
            # The change of speed does not change the length of Blender's strip.
            sample_count = round(container_seconds * self.sample_rate)
            samples = np.pad(samples[:sample_count], (0, max(sample_count - len(samples), 0)))
        return samples

    def _generate_frames(self) -> Iterator[av.AudioFrame]:
        """Yield each frame that can be decoded. Raise the first error if there is none."""
        first_error, has_frames, dropped_packet = None, False, False
        try:
            for packet in self.container.demux(self.stream):
                try:
                    frames = packet.decode()
                except av.FFmpegError as error:
                    first_error, dropped_packet = first_error or error, True
                    continue
                # Padding and tags at the end cannot be decoded either, but are not damage.
                if frames and has_frames and dropped_packet and self.damage_seconds is None:
                    self.damage_seconds = self.position_seconds
                if frames:
                    has_frames, dropped_packet = True, False
                yield from frames
        except av.FFmpegError as error:  # the container itself ends abruptly
            first_error = first_error or error
        if first_error and not has_frames:
            raise first_error
        self.reached_end = True

    def _generate_resampled_chunks(self, end_seconds: float | None) -> Iterator[av.AudioFrame]:
        """Yield chunks of up to a second: mono, or stereo if `invert_right` is set."""
        resampler, current_format, values_per_second = None, None, 0
        for index, frame in enumerate(self._generate_frames()):
            layout = frame.layout
            channel_count = layout.nb_channels
            values_per_second = values_per_second or frame.sample_rate * channel_count
            playback_rate = round(values_per_second / channel_count)
            if playback_rate != frame.sample_rate and self.format_change_seconds is None:
                self.format_change_seconds = self.position_seconds
            frame_format = frame.format.name, layout.name, frame.sample_rate
            if resampler is None or frame_format != current_format:
                if resampler is not None:
                    yield from resampler.resample(None)
                output_layout = "stereo" if self.invert_right and channel_count == 2 else "mono"
                resampler = av.AudioResampler(
                    "fltp", output_layout, self.sample_rate, frame_size=self.sample_rate
                )
                current_format = frame_format
            is_sampled = index < POLARITY_INITIAL_FRAMES or index % POLARITY_FRAME_STRIDE == 0
            if channel_count == 2 and is_sampled:
                self._accumulate_channel_products(frame)
            frame.pts, frame.sample_rate = None, playback_rate
            yield from resampler.resample(frame)
            self.position_seconds += frame.samples / playback_rate
            check_duration(self.path.name, self.position_seconds)
            # One more second keeps the edge of the resampler's filter outside the requested range.
            if end_seconds is not None and self.position_seconds > end_seconds + 1:
                break
        if resampler is not None:
            yield from resampler.resample(None)

    def _accumulate_channel_products(self, frame: av.AudioFrame) -> None:
        values = frame.to_ndarray()
        channels = values if frame.format.is_planar else values.reshape(-1, 2).T
        channels = channels.astype(np.float32, copy=False)
        if values.dtype == np.uint8:
            channels = channels - 128
        self.channel_products += channels @ channels.T

    def has_inverted_channel(self) -> bool:
        """Return whether the two channels would cancel in a downmix."""
        (left_energy, product), (_, right_energy) = self.channel_products
        return bool(product < INVERTED_CORRELATION * np.sqrt(left_energy * right_energy))

    def log_warnings(self, decoded_seconds: float) -> None:
        name, track_count = self.path.name, len(self.container.streams.audio)
        if track_count > 1:
            logger.warning("%s has %d sound tracks. The first was used.", name, track_count)
        if self.damage_seconds is not None:
            logger.warning(
                "%s is damaged at %.1f s. The unreadable data was skipped, as Blender skips it.",
                name,
                self.damage_seconds,
            )
        if self.format_change_seconds is not None:
            logger.warning(
                "%s changes its sample rate or channels at %.1f s, so Blender plays the rest at "
                "the wrong speed. The take follows Blender. Convert the file to WAV to correct it.",
                name,
                self.format_change_seconds,
            )
        if self.reached_end and self._is_truncated(decoded_seconds):
            logger.warning("%s is truncated: its sound ends at %.1f s.", name, decoded_seconds)

    def _is_truncated(self, decoded_seconds: float) -> bool:
        """Return whether the file's header declares more audio than the file holds."""
        file_bytes, format_name = self.path.stat().st_size, self.container.format.name
        if format_name == "wav":  # FFmpeg limits its duration to the data that is present
            with self.path.open("rb") as file:
                declared_bytes = int.from_bytes(file.read(8)[4:], "little")
            is_placeholder = declared_bytes >= MIN_WAV_PLACEHOLDER_BYTES
            return not is_placeholder and declared_bytes > MIN_TRUNCATION_SIZE_RATIO * file_bytes
        if not self.stream.duration or not self.stream.time_base:
            return False
        declared_seconds = float(self.stream.duration * self.stream.time_base)
        if declared_seconds - decoded_seconds < MIN_MISSING_SECONDS:
            return False
        if format_name in ESTIMATED_DURATION_FORMATS:
            # An estimate can be far too long, but it never implies more bytes than there are.
            implied_bytes = declared_seconds * (self.stream.codec_context.bit_rate or 0) / 8
            return implied_bytes > MIN_TRUNCATION_SIZE_RATIO * file_bytes
        return True

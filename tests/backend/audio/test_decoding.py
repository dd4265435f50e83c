"""Audio files with defects. The expected timings are those of Blender's mixdown of a strip."""

import io
import re

import av
import numpy as np
import pytest
import soundfile
from scipy.signal import correlate, resample_poly

from mambo.backend.audio.decoding import SAMPLE_RATE, decode_audio, load_audio_mix
from mambo.backend.audio.segments import AudioSegment
from mambo.backend.errors import MamboError

FILE_RATE = 44100
SECONDS = 4
MP3_FRAME_SECONDS = 1152 / FILE_RATE
ID3V1_TAG = b"TAG" + "Caf\xe9".encode("latin-1").ljust(125, b"\0")
ID3V2_TAG = b"ID3\3\0\0\0\0\x20\0" + b"TIT2\0\0\0\5\0\0\0Caf\xe9".ljust(4096, b"\0")
LYRICS3_TAG = b"LYRICSBEGININD0000210LYR00011hello world000040LYRICS200"


def create_noise(seed=0, rate=FILE_RATE):
    """Return low-passed noise, in which any excerpt has a unique position."""
    noise = np.random.default_rng(seed).normal(size=SECONDS * rate)
    samples = np.convolve(noise, np.hanning(22), "same")
    return 0.4 * samples / np.abs(samples).max()


def encode_mp3(seed=0, rate=FILE_RATE, channel_count=2):
    buffer = io.BytesIO()
    channels = np.column_stack([create_noise(seed, rate)] * channel_count)
    options = {"format": "MP3", "bitrate_mode": "CONSTANT", "compression_level": 0.5}
    soundfile.write(buffer, channels, rate, **options)
    return buffer.getvalue()


def list_packet_offsets(data):
    with av.open(io.BytesIO(data)) as container:
        return [packet.pos for packet in container.demux() if packet.size]


def find_excerpt(samples, source, seconds, playback_rate=FILE_RATE):
    """Return the time in `samples` of the excerpt at `seconds` of `source`, played at that rate."""
    resampled = resample_poly(source, SAMPLE_RATE, playback_rate)
    excerpt = resampled[round(seconds * SAMPLE_RATE) :][: SAMPLE_RATE // 4]
    similarity = correlate(samples, excerpt, "valid") / (excerpt @ excerpt)
    assert similarity.max() > 0.8
    return similarity.argmax() / SAMPLE_RATE


@pytest.fixture
def decode_bytes(tmp_path):
    def decode(data, name="song.mp3"):
        (tmp_path / name).write_bytes(data)
        return decode_audio(tmp_path / name)

    return decode


@pytest.mark.parametrize("right_gain", [-1, -0.7])
@pytest.mark.parametrize(
    "name, subtype",
    [("a.wav", "PCM_16"), ("a.wav", "PCM_U8"), ("a.flac", "PCM_24"), ("a.mp3", None)],
)
def test_inverted_channel_gives_the_same_mix(tmp_path, name, subtype, right_gain):
    noise, mixes = create_noise(), []
    for gain in (right_gain, -right_gain):
        soundfile.write(tmp_path / name, np.column_stack([noise, gain * noise]), FILE_RATE, subtype)
        mixes.append(load_audio_mix([AudioSegment(str(tmp_path / name))]))
    inverted, expected = mixes
    assert np.std(inverted - expected) < 0.1 * expected.std()


def test_inverted_channel_is_found_after_a_silent_introduction(tmp_path):
    samples = np.concatenate([np.zeros(10 * FILE_RATE), create_noise()])
    soundfile.write(tmp_path / "song.mp3", np.column_stack([samples, -samples]), FILE_RATE)
    position = find_excerpt(decode_audio(tmp_path / "song.mp3"), create_noise(), 1)
    assert position == pytest.approx(11, abs=1e-3)


def test_independent_channels_keep_their_polarity(tmp_path):
    left, right = create_noise(0), create_noise(1)
    soundfile.write(tmp_path / "song.wav", np.column_stack([left, right]), FILE_RATE)
    position = find_excerpt(decode_audio(tmp_path / "song.wav"), (left + right) / 2, 1)
    assert position == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize(
    "prefix, suffix",
    [
        pytest.param(b"", bytes(5000), id="padding"),
        pytest.param(b"", LYRICS3_TAG + ID3V1_TAG, id="lyrics3"),
        pytest.param(b"", b"APETAGEX" + bytes(range(200)), id="ape"),
        pytest.param(ID3V2_TAG, ID3V1_TAG, id="latin_1_tags"),
    ],
)
def test_padding_and_tags_are_ignored(decode_bytes, caplog, prefix, suffix):
    data = encode_mp3()
    assert np.array_equal(decode_bytes(prefix + data + suffix), decode_bytes(data))
    assert not caplog.messages


@pytest.mark.parametrize(
    "offset, replacement, lost_frame_count",
    [
        pytest.param(4, b"\xff" * 60, 1, id="side_information"),
        pytest.param(100, bytes(3000), 6, id="zeroed_block"),
    ],
)
def test_damaged_frames_are_dropped(decode_bytes, caplog, offset, replacement, lost_frame_count):
    data = encode_mp3()
    start = list_packet_offsets(data)[77] + offset
    samples = decode_bytes(data[:start] + replacement + data[start + len(replacement) :])
    assert find_excerpt(samples, create_noise(), 1) == pytest.approx(1, abs=1e-3)
    expected_position = 3 - lost_frame_count * MP3_FRAME_SECONDS
    assert find_excerpt(samples, create_noise(), 3) == pytest.approx(expected_position, abs=1e-3)
    (note,) = caplog.messages
    assert "song.mp3 is damaged at 2.0 s" in note


@pytest.mark.parametrize("separator", [b"", ID3V1_TAG + ID3V2_TAG], ids=["no_tags", "tags"])
def test_joined_files_play_in_sequence(decode_bytes, separator):
    samples = decode_bytes(encode_mp3(0) + separator + encode_mp3(1))
    assert find_excerpt(samples, create_noise(0), 3) == pytest.approx(3, abs=1e-3)
    gap = find_excerpt(samples, create_noise(1), 3) - (SECONDS + 3)
    assert 0 <= gap < 4 * MP3_FRAME_SECONDS


@pytest.mark.parametrize(
    "first_channel_count, second_channel_count, second_rate, playback_rate",
    [(1, 2, FILE_RATE, FILE_RATE // 2), (2, 1, FILE_RATE, 2 * FILE_RATE), (2, 2, 48000, FILE_RATE)],
)
def test_format_change_plays_at_the_initial_data_rate(
    decode_bytes, caplog, first_channel_count, second_channel_count, second_rate, playback_rate
):
    first = encode_mp3(0, channel_count=first_channel_count)
    samples = decode_bytes(first + encode_mp3(1, second_rate, second_channel_count))
    assert len(samples) / SAMPLE_RATE == pytest.approx(2 * SECONDS, abs=0.15)
    assert find_excerpt(samples, create_noise(0), 3) == pytest.approx(3, abs=1e-3)
    position = find_excerpt(samples, create_noise(1, second_rate), 1.5, playback_rate)
    assert 0 <= position - (SECONDS + 1.5) < 5 * MP3_FRAME_SECONDS
    (note,) = caplog.messages
    assert re.search(r"changes its sample rate or channels at 4\.[01] s", note)


@pytest.mark.parametrize("name", ["song.mp3", "song.wav", "song.flac"])
def test_truncated_file_is_decoded_with_a_note(tmp_path, decode_bytes, caplog, name):
    soundfile.write(tmp_path / name, create_noise(), FILE_RATE)
    data = (tmp_path / name).read_bytes()
    assert len(decode_bytes(data, name)) == SECONDS * SAMPLE_RATE
    assert len(decode_audio(tmp_path / name, end_seconds=0.5)) < 2 * SAMPLE_RATE
    assert not caplog.messages
    samples = decode_bytes(data[: len(data) // 2], name)
    assert len(samples) / SAMPLE_RATE == pytest.approx(SECONDS / 2, abs=0.15)
    (note,) = caplog.messages
    assert f"{name} is truncated" in note


def test_overestimated_duration_is_not_reported_as_truncation(decode_bytes, caplog):
    buffer = io.BytesIO()
    samples = np.concatenate([np.zeros(3 * FILE_RATE), create_noise()])
    soundfile.write(buffer, samples, FILE_RATE, format="MP3", bitrate_mode="VARIABLE")
    without_header = buffer.getvalue()[list_packet_offsets(buffer.getvalue())[0] :]
    with av.open(io.BytesIO(without_header)) as container:
        assert container.duration / av.time_base > 9
    assert len(decode_bytes(without_header)) / SAMPLE_RATE == pytest.approx(7, abs=0.1)
    assert not caplog.messages


def test_first_of_several_tracks_is_used_with_a_note(tmp_path, caplog):
    with av.open(tmp_path / "film.mp4", "w") as container:
        streams = [container.add_stream("aac", FILE_RATE, layout="mono") for _ in range(2)]
        for seed, stream in enumerate(streams):
            noise = create_noise(seed)[None].astype(np.float32)
            frame = av.AudioFrame.from_ndarray(noise, "fltp", "mono")
            frame.sample_rate, frame.pts = FILE_RATE, 0
            container.mux([*stream.encode(frame), *stream.encode(None)])
    position = find_excerpt(decode_audio(tmp_path / "film.mp4"), create_noise(0), 1)
    assert position == pytest.approx(1, abs=1e-3)
    assert caplog.messages == ["film.mp4 has 2 sound tracks. The first was used."]


@pytest.mark.parametrize("data", [b"hello" * 999, bytes(9999), ID3V2_TAG], ids=range(3))
def test_file_without_audio_frames_is_rejected(decode_bytes, data):
    with pytest.raises(MamboError, match=r"song\.mp3 (is not audio|has no sound)"):
        decode_bytes(data)

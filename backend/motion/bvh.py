"""Reads and writes BVH files."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..arrays import Array
from ..errors import MamboError
from . import quaternions as quat
from .skeleton import Motion, Skeleton

MAX_FILE_BYTES = 1_000_000_000
MAX_JOINTS = 2000
METRES_PER_CENTIMETRE = 0.01
MIN_FRAME_SECONDS = 0.0001
MAX_FRAME_SECONDS = 10

NumberedLines = Iterator[tuple[int, str]]


class _ParseError(Exception):
    def __init__(self, line_number: int, reason: str) -> None:
        super().__init__(f"line {line_number}: {reason}")


def read_bvh(path: Path) -> Motion:
    """Parse a BVH file, with its axes and rest pose unchanged.

    Lengths are read as centimetres and returned in metres. Retargeting scales by leg length, so
    the file's true unit does not matter. A syntax error raises `MamboError` with the line number.
    """
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise MamboError(f"{path.name} is over the limit of 1 GB for a BVH file.")
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise MamboError(f"Cannot read {path}: {error.strerror}.") from error
    lines = (
        (number, line.strip()) for number, line in enumerate(text.split("\n"), 1) if line.strip()
    )
    try:
        skeleton, channels = _parse_hierarchy(lines)
        channel_count = sum(map(len, channels))
        fps, table = _parse_frames(lines, channel_count, last_line_number=text.count("\n") + 1)
    except _ParseError as error:
        raise MamboError(f"{path.name}, {error}.") from None
    return _build_motion(skeleton, channels, fps, table)


def _build_motion(
    skeleton: Skeleton, channels: list[list[str]], fps: float, table: Array
) -> Motion:
    """Convert `table` (frames, channels), whose columns `channels` names joint by joint."""
    frame_count = len(table)
    rotations, translations = [], {}
    columns = iter(table.T)
    for joint, channel_names in enumerate(channels):
        values = {name: next(columns) for name in channel_names}
        order = "".join(name[0] for name in channel_names if name.endswith("ROTATION"))
        degrees = np.array([values[f"{axis}ROTATION"] for axis in order]).reshape(-1, frame_count)
        rotations.append(quat.from_euler(np.radians(degrees.T), order))
        if any(name.endswith("POSITION") for name in channel_names):
            translation = np.tile(skeleton.offsets[joint], (frame_count, 1))
            for index, axis in enumerate("XYZ"):
                if f"{axis}POSITION" in values:
                    translation[:, index] = values[f"{axis}POSITION"] * METRES_PER_CENTIMETRE
            translations[joint] = translation
    return Motion(skeleton, fps, np.stack(rotations, axis=1), translations)


def _parse_numbers(tokens: list[str], expected_count: int, line_number: int) -> Array:
    if len(tokens) != expected_count:
        raise _ParseError(line_number, f"expected {expected_count} numbers and found {len(tokens)}")
    try:
        values = np.array(tokens, dtype=float)
    except ValueError as error:
        raise _ParseError(line_number, str(error)) from None
    if not np.isfinite(values).all():
        raise _ParseError(line_number, "a value is not a finite number")
    return values


def _parse_channels(tokens: list[str], line_number: int) -> list[str]:
    """Parse the arguments of CHANNELS: a count, then that many distinct channel names."""
    names = tokens[1:]
    valid_names = {name for name in names if re.fullmatch("[XYZ](POSITION|ROTATION)", name)}
    if tokens[:1] != [str(len(names))] or len(valid_names) != len(names):
        raise _ParseError(line_number, "expected a count and that many positions or rotations")
    return names


def _split_statements(lines: NumberedLines) -> NumberedLines:
    """Split lines at braces. Closing braces are statements; opening braces are dropped."""
    for line_number, line in lines:
        for statement in re.split("[{]|(})", line):
            if statement:
                yield line_number, statement.strip()


def _parse_hierarchy(lines: NumberedLines) -> tuple[Skeleton, list[list[str]]]:
    """Consume `lines` up to MOTION. Return the skeleton and each joint's channel names."""
    line_number, line = next(lines, (1, ""))
    if line.upper() != "HIERARCHY":
        raise _ParseError(line_number, "a BVH file starts with HIERARCHY")
    names: list[str] = []
    parents: list[int] = []
    channels: list[list[str]] = []
    offsets, tips = np.zeros((2, MAX_JOINTS, 3))
    stack: list[int] = []  # the joints whose block is open; an End Site pushes its joint again
    for line_number, statement in _split_statements(lines):
        keyword, *arguments = statement.upper().split() or [""]
        if keyword in ("ROOT", "JOINT"):
            if len(names) == MAX_JOINTS:
                raise _ParseError(line_number, f"there are over {MAX_JOINTS} joints")
            parents.append(stack[-1] if stack else -1)
            stack.append(len(names))
            names.append(statement[len(keyword) :].strip())
            channels.append([])
        elif keyword == "MOTION" and names:
            if stack:
                raise _ParseError(line_number, f"the joint {names[stack[-1]]} has no closing brace")
            count = len(names)
            return Skeleton(tuple(names), tuple(parents), offsets[:count], tips[:count]), channels
        elif keyword == "END" and stack:
            stack.append(stack[-1])
        elif keyword == "}" and stack:
            stack.pop()
        elif keyword == "OFFSET" and stack:
            in_end_site = len(stack) > 1 and stack[-2] == stack[-1]
            vectors = tips if in_end_site else offsets
            vectors[stack[-1]] = _parse_numbers(arguments, 3, line_number) * METRES_PER_CENTIMETRE
        elif keyword == "CHANNELS" and stack:
            channels[stack[-1]] = _parse_channels(arguments, line_number)
        elif keyword:
            raise _ParseError(line_number, f"did not expect {statement[:40]!r}")
    raise _ParseError(line_number, "the file ends before its MOTION section")


def _parse_frames(
    lines: NumberedLines, channel_count: int, last_line_number: int
) -> tuple[float, Array]:
    """Consume the MOTION section. Return the frame rate and the values (frames, channels)."""
    # The value of "Frames:" is often wrong, so the rows are counted instead.
    for header in ("Frames", "Frame Time"):
        line_number, line = next(lines, (last_line_number, ""))
        label, _, value = line.partition(":")
        if label.lower().split() != header.lower().split():
            raise _ParseError(line_number, f"expected '{header}:'")
    fps = _parse_frame_rate(value, line_number)
    rows = [_parse_numbers(line.split(), channel_count, number) for number, line in lines]
    if not rows:
        raise _ParseError(line_number, "there are no frames")
    return fps, np.array(rows)


def _parse_frame_rate(frame_time: str, line_number: int) -> float:
    """Convert a frame time to frames per second, undoing decimal rounding: "0.0333" gives 30."""
    seconds = float(_parse_numbers(frame_time.split(), 1, line_number)[0])
    if not MIN_FRAME_SECONDS <= seconds <= MAX_FRAME_SECONDS:
        raise _ParseError(
            line_number,
            f"the frame time must be between {MIN_FRAME_SECONDS} and {MAX_FRAME_SECONDS} seconds",
        )
    integer_fps = max(1, round(1 / seconds))
    decimal_count = len(frame_time.strip().partition(".")[2].rstrip("0"))
    if decimal_count >= 3 and abs(1 / integer_fps - seconds) < 10.0**-decimal_count:
        return integer_fps
    return 1 / seconds


def format_bvh(motion: Motion) -> str:
    """Return `motion` as the text of a BVH file, in centimetres, with ZXY Euler angles."""
    skeleton = motion.skeleton
    degrees = np.degrees(quat.to_euler(motion.rotations, "ZXY"))
    lines, columns = ["HIERARCHY"], []

    def append_joint(joint: int, indent: str) -> None:
        channels_prefix = "3"
        if joint in motion.translations:
            channels_prefix = "6 Xposition Yposition Zposition"
            columns.append(motion.translations[joint] / METRES_PER_CENTIMETRE)
        columns.append(degrees[:, joint])
        block = [
            f"{'JOINT' if indent else 'ROOT'} {skeleton.names[joint]}",
            "{",
            f"  {_format_offset(skeleton.offsets[joint])}",
            f"  CHANNELS {channels_prefix} Zrotation Xrotation Yrotation",
        ]
        if not skeleton.children[joint]:
            block += ["  End Site", "  {", f"    {_format_offset(skeleton.tips[joint])}", "  }"]
        lines.extend(indent + line for line in block)
        for child in skeleton.children[joint]:
            append_joint(child, indent + "  ")
        lines.append(indent + "}")

    for joint, parent in enumerate(skeleton.parents):
        if parent < 0:
            append_joint(joint, "")
    lines += ["MOTION", f"Frames: {len(motion)}", f"Frame Time: {1 / motion.fps:.9f}"]
    table = np.concatenate(columns, axis=1)
    row_format = " ".join(["%.3f"] * table.shape[1])
    lines += [row_format % tuple(row) for row in table.tolist()]
    return "\n".join(lines) + "\n"


def _format_offset(offset: Array) -> str:
    return "OFFSET {:.4f} {:.4f} {:.4f}".format(*offset / METRES_PER_CENTIMETRE)

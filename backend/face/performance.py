"""A whole take's face, for any rig."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..motion import filters
from . import eye_movements
from .expressions import compute_expression
from .lines import SpokenLine
from .lips import FEATURES, Mouth, compute_mouth
from .visemes import VISEMES

LINE_MARGIN_SECONDS = 1.5  # on each side of a line, in which it still affects the face


@dataclass(frozen=True, eq=False, kw_only=True)
class FacePerformance:
    blinks: Array  # (frames,)
    mouth: Mouth
    expression: dict[str, Array]  # (frames,) by control, and by emotion
    eye_offsets: Array  # (frames, 2), as `compute_eye_offsets` returns them
    attention: Array  # (frames,), 1 during dialogue
    has_dialogue: bool


def perform_face(
    lines: tuple[SpokenLine, ...], frames: Array, fps: float, seed: int
) -> FacePerformance:
    """At the take's consecutive `frames`. Without `lines` the face only blinks."""
    rng, times = np.random.default_rng(seed), frames / fps
    mouth = Mouth(
        *(np.zeros((len(times), *shape)) for shape in ([len(FEATURES)], [len(VISEMES)], [], []))
    )
    expression: dict[str, Array] = defaultdict(lambda: np.zeros(len(times)))
    attention = np.zeros(len(times))
    glances: list[eye_movements.Glance] = []
    blink_cues: list[float] = []
    for line in lines:
        start = line.start_frame / fps
        limits = start - LINE_MARGIN_SECONDS, start + line.seconds + LINE_MARGIN_SECONDS
        window = slice(*np.searchsorted(times, limits))
        line_times = times[window] - start
        if not len(line_times):
            continue
        if line.visemes:
            for total, part in zip(mouth, compute_mouth(line.visemes, line_times), strict=True):
                total[window] = np.maximum(total[window], part)
        for name, values in compute_expression(line, line_times, rng).items():
            expression[name][window] = np.maximum(expression[name][window], values)
        distances = np.maximum(-line_times, line_times - line.seconds)
        weights = filters.smoothstep(distances, LINE_MARGIN_SECONDS, LINE_MARGIN_SECONDS / 2)
        attention[window] = np.maximum(attention[window], weights)
        glances += eye_movements.plan_glances(line, start, rng)
        blink_cues += (start + line.phrases[:, 1]).tolist()
    blink_cues += [glance.start for glance in glances]
    return FacePerformance(
        blinks=eye_movements.compute_blinks(times, np.array(blink_cues), rng),
        mouth=mouth,
        expression=dict(expression),
        eye_offsets=eye_movements.compute_eye_offsets(times, glances, rng) * attention[:, None],
        attention=attention,
        has_dialogue=bool(lines),
    )

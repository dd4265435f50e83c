"""A song's analysis as plain data. Times are in seconds."""

from typing import Any

import numpy as np

from ..arrays import Array
from .request import DanceOptions
from .song import SongAnalysis

EDGE_TOLERANCE_SECONDS = 0.05
TEMPO_BEATS = 32  # the tempo is measured over spans of this many


def describe_song(song: SongAnalysis) -> dict[str, Any]:
    grid, seconds = song.get_beat_grid(DanceOptions()), song.spectrum.seconds
    indices = np.arange(len(grid.beats))
    is_inside = np.abs(grid.beats - seconds / 2 + EDGE_TOLERANCE_SECONDS) < seconds / 2
    is_downbeat = is_inside & (grid.bar_positions == 0)

    def convert_to_times(beat_indices: Array | list[Any] | int) -> Any:
        return np.interp(beat_indices, indices, grid.beats).clip(0, seconds).round(3).tolist()

    lag = min(TEMPO_BEATS, len(grid.beats) - 1)
    return {
        "bpm": round(60 * lag / float(np.median(grid.beats[lag:] - grid.beats[:-lag])), 1),
        "metre": grid.metre,
        "beats": convert_to_times(indices[is_inside]),
        "downbeats": convert_to_times(indices[is_downbeat]),
        "sections": [
            {
                "name": section.name,
                "start": convert_to_times(section.start),
                "end": convert_to_times(section.end),
                "bars": int(is_downbeat[section.start : section.end].sum()),
            }
            for section in song.sections
        ],
        "breaks": convert_to_times(grid.dynamics.breaks),
        "drops": convert_to_times(grid.dynamics.drops),
        "accents": convert_to_times(grid.dynamics.accents),
    }

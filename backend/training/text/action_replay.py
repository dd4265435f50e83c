"""Generative replay: a model's own samples stand in for the clips of the actions that it knows."""

from itertools import groupby

import numpy as np
import torch

from ...text.action_embedding import build_conditioning
from ...text.actions import ActionInfo, TimedAction
from ...text.model import TextModel
from .action_library import ActionLibrary
from .action_segments import FPS, ActionSegment
from .catalog import CatalogEntry, load_catalog

SAMPLES_PER_ACTION = 2
ONGOING_FRAME_COUNT = 84


def create_replay_entry(action: ActionInfo) -> CatalogEntry:
    """The catalog's entry for `action`, or an equivalent one if it was taught."""
    posture = f"{action.start_posture}>{action.end_posture}"
    taught = CatalogEntry(name=action.name, timing=action.timing, posture=posture)
    return next((entry for entry in load_catalog() if entry.name == action.name), taught)


def generate_replay_library(model: TextModel, names: set[str]) -> ActionLibrary:
    """Samples each action of `names`, on its right side. The result is deterministic."""
    actions, multiple = model.config.actions, model.config.denoiser.multiple

    def count_frames(index: int) -> int:
        action = actions[index]
        if action.is_phased:
            return round(action.seconds * FPS)
        return max(ONGOING_FRAME_COUNT, round(action.period * FPS) + 3)

    def count_window_frames(index: int) -> int:
        return -(-count_frames(index) // multiple) * multiple

    indices = [i for i, action in enumerate(actions) if action.name in names] * SAMPLES_PER_ACTION
    library = ActionLibrary()
    for length, group in groupby(sorted(indices, key=count_window_frames), count_window_frames):
        batch = list(group)
        rows = [
            build_conditioning(
                [
                    TimedAction(
                        index=index,
                        start=0,
                        end=count_frames(index),
                        period=actions[index].period * FPS,
                    )
                ],
                actions,
                [],
                model.script_channels,
            )
            for index in batch
        ]
        samples = model.sample(torch.from_numpy(np.array(rows)), None, length, seed=length)
        for index, features in zip(batch, samples.half().numpy(), strict=True):
            end, period = count_frames(index), actions[index].period * FPS
            library.segments[actions[index].name].append(
                ActionSegment(
                    features=features[:end],
                    start=0,
                    end=end,
                    source="replay",
                    has_fingers=True,
                    cycle_frames=np.arange(0, end - 1, period) if period else np.zeros(0),
                )
            )
    return library

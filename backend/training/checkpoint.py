"""Reads and writes the checkpoint from which an interrupted run resumes.

It is a safetensors file. Its tensors are `model.*`, `average.*` and `optimizer`, and its metadata
is `identity` and `progress`, both JSON. All of these names are stored on users' disks.
"""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from ..datasets.file_io import translate_write_errors
from ..errors import MamboError
from ..files import write_atomically

_STORED_PROGRESS_KEYS = {
    "step": "step",
    "frame_count": "frames",
    "seconds": "seconds",
    "fraction": "share",
}


@dataclass(frozen=True, kw_only=True)
class TrainingProgress:
    step: int = 0  # the number of completed steps
    frame_count: int = 0  # in all batches so far
    seconds: float = 0.0  # spent on those steps
    fraction: float = 0.0  # of the run


@dataclass(frozen=True, kw_only=True)
class Checkpoint:
    progress: TrainingProgress
    model_state: dict[str, Tensor]
    average_state: dict[str, Tensor]
    optimizer_moments: Tensor


def get_checkpoint_path(model_path: Path) -> Path:
    """Return the path of the checkpoint of the run that writes `model_path`."""
    return model_path.with_name(model_path.name + ".checkpoint")


def write_tensor_file(path: Path, tensors: dict[str, Tensor], metadata: dict[str, str]) -> None:
    """Write a safetensors file, which replaces `path` only once all of it is on the disk."""
    with (
        translate_write_errors(path),
        write_atomically(path) as temporary_path,
        temporary_path.open("wb") as file,
    ):
        file.write(save(tensors, metadata))
        file.flush()
        os.fsync(file.fileno())


class CheckpointFile:
    """The checkpoint of one run. `identity` is JSON that describes the run's model and data."""

    def __init__(self, path: Path, identity: str) -> None:
        self.path = path
        self.identity = identity
        self._own_metadata: dict[str, str] | None = None  # as last read or written by this run

    def read(self) -> Checkpoint | None:
        """Return None if there is no file. A damaged file, or another run's, is refused."""
        if not self.path.exists():
            return None
        try:
            with safe_open(self.path, "pt") as file:
                metadata = file.metadata()
                tensors = {key: file.get_tensor(key).clone() for key in file.keys()}  # noqa: SIM118
            stored_identity = json.loads(metadata["identity"])
            stored_progress = json.loads(metadata["progress"])
            checkpoint = Checkpoint(
                progress=TrainingProgress(
                    **{name: stored_progress[key] for name, key in _STORED_PROGRESS_KEYS.items()}
                ),
                model_state=_select_by_prefix(tensors, "model."),
                average_state=_select_by_prefix(tensors, "average."),
                optimizer_moments=tensors["optimizer"],
            )
        except (SafetensorError, KeyError, TypeError, ValueError) as error:
            raise MamboError(
                f"{self.path.name} is not a checkpoint, or is damaged. "
                "Remove it, or choose another output."
            ) from error
        if not _matches_identity(stored_identity, json.loads(self.identity)):
            raise MamboError(
                f"{self.path.name} is from a run with other clips or another config. "
                "Remove it, or choose another output."
            )
        self._own_metadata = metadata
        return checkpoint

    def write(self, checkpoint: Checkpoint) -> None:
        """Replace the file atomically."""
        stored_progress = {
            key: getattr(checkpoint.progress, name) for name, key in _STORED_PROGRESS_KEYS.items()
        }
        metadata = {"identity": self.identity, "progress": json.dumps(stored_progress)}
        tensors = {"optimizer": checkpoint.optimizer_moments}
        tensors |= {f"model.{key}": value for key, value in checkpoint.model_state.items()}
        tensors |= {f"average.{key}": value for key, value in checkpoint.average_state.items()}
        write_tensor_file(self.path, tensors, metadata)
        self._own_metadata = metadata

    def delete_if_owned(self) -> None:
        """Delete the file only if it is the one that this run last wrote or resumed from."""
        if self._own_metadata is None:
            return
        try:
            with safe_open(self.path, "pt") as file:
                is_owned = file.metadata() == self._own_metadata
        except (OSError, SafetensorError):
            return
        if is_owned:
            self.path.unlink()


def _matches_identity(stored: object, current: object) -> bool:
    """Config fields that were added after the checkpoint was written are not compared."""
    if isinstance(stored, dict) and isinstance(current, dict):
        return all(k in current and _matches_identity(v, current[k]) for k, v in stored.items())
    if isinstance(stored, list) and isinstance(current, list):
        return len(stored) == len(current) and all(map(_matches_identity, stored, current))
    return stored == current


def _select_by_prefix(tensors: dict[str, Tensor], prefix: str) -> dict[str, Tensor]:
    return {
        key.removeprefix(prefix): tensor
        for key, tensor in tensors.items()
        if key.startswith(prefix)
    }

"""Fine-tuning in a process of its own, so that takes can be generated meanwhile."""

import json
import shutil
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Action, Object

from ..backend.datasets.clips import DISCOVERED_FIELD, MANIFEST_NAME, PATH_FIELDS, read_clips
from ..backend.errors import MamboError
from ..backend.files import write_atomically
from ..backend.motion.bodies import BEAT
from ..backend.motion.bvh import format_bvh
from ..backend.motion.edits import convert_to_body
from ..backend.motion.motion_files import MOTION_SUFFIXES, find_animation
from ..backend.motion.poses import Poses
from ..backend.pipeline.request import DEFAULT_FPS
from ..backend.runtime.failures import translate_os_errors
from ..backend.runtime.job_directory import JobDirectory
from ..backend.runtime.job_monitor import JobMonitor
from ..backend.runtime.process import BackendProcess
from ..backend.runtime.serialization import write_record
from ..backend.training.request import TrainingOptions, TrainingRequest
from ..backend.weights.model_file import read_model_info
from ..scene import models, strips
from ..scene.motion_sources import FBX_SUFFIX, open_fbx, sample_action
from ..scene.preferences import get_worker_settings
from .job import Job
from .worker import get_interpreter

MIN_CLIP_FRAMES = 3
MAX_NOTE_COUNT = 5
MAX_FILE_STEM_LENGTH = 40


class TrainingJob(Job[Path]):
    """Trains on `clip_directory`, or on `actions` as `armature` plays them.

    Each of `actions` is paired with the path of its sound, or "".
    """

    def __init__(
        self,
        options: TrainingOptions,
        start_model: Path,
        clip_directory: str,
        armature: Object | None,
        actions: Sequence[tuple[Action, str]],
    ) -> None:
        read_model_info(start_model, options.task)
        if bool(clip_directory) == bool(armature and actions):
            raise MamboError(
                "Choose either a folder of motion files, or a character and its actions."
            )
        python = get_interpreter()
        self._options = options
        with translate_os_errors():
            self._directory = JobDirectory.create()
            try:
                if clip_directory:
                    directory = self._convert_fbx_files(strips.resolve_path(clip_directory))
                    self._write_request(directory, start_model)
                else:
                    self._write_request(self._export_clips(armature, actions), start_model)
                process = BackendProcess(python, "training_process", self._directory.path)
            except BaseException:
                self._directory.remove()
                raise
        self._monitor = JobMonitor(process, self._directory)

    def _write_request(self, clip_directory: Path, start_model: Path) -> None:
        request = TrainingRequest(
            task=self._options.task,
            clip_directory=clip_directory,
            output=self._directory.result_path,
            start_model=start_model,
            name=self._options.name.strip(),
            bpm=self._options.bpm,
            minutes=self._options.minutes,
        )
        write_record(self._directory.request_path, (request, get_worker_settings()))

    def _convert_fbx_files(self, directory: Path) -> Path:
        """Returns a clip directory without FBX files, which only Blender can read."""
        if not any(path.suffix.lower() == FBX_SUFFIX for path in directory.rglob("*")):
            return directory
        rows: list[dict[str, Any]] = []
        for clip in read_clips(directory, (*MOTION_SUFFIXES, FBX_SUFFIX)):
            row = dict(clip.fields)
            if not clip.in_manifest:
                row[DISCOVERED_FIELD] = True
            row |= {name: str(clip.get_path(name)) for name in PATH_FIELDS if clip.has_field(name)}
            if (path := clip.get_path("file")).suffix.lower() != FBX_SUFFIX:
                rows.append(row)
                continue
            with open_fbx(path) as file:
                indices: Sequence[int] = range(len(file.names))
                if name := clip.get_text("animation", ""):
                    indices = [find_animation(file.names, name, path.name)]
                for index in indices:
                    name = file.names[index] if len(file.names) > 1 else path.stem
                    file_name = self._write_clip(
                        len(rows), name, file.read_poses(index, DEFAULT_FPS)
                    )
                    rows.append(row | {"file": file_name, "animation": ""})
        return self._write_manifest(rows)

    def _export_clips(self, armature: Object, actions: Sequence[tuple[Action, str]]) -> Path:
        """Writes a clip directory, and returns it."""
        rows: list[dict[str, Any]] = []
        for action, sound_path in actions:
            poses = sample_action(armature, action)
            if len(poses.pelvis) < MIN_CLIP_FRAMES:
                raise MamboError(f"The action {action.name} has no motion.")
            audio = str(strips.resolve_path(sound_path)) if sound_path else ""
            captions = []
            if self._options.task == "text":
                captions.append(self._options.name.strip() or action.name)
            file_name = self._write_clip(len(rows), action.name, poses)
            rows.append({"file": file_name, "audio": audio, "captions": captions})
        return self._write_manifest(rows)

    def _write_clip(self, index: int, name: str, poses: Poses) -> str:
        file_name = f"{index + 1} {bpy.path.clean_name(name)}.bvh"
        text = format_bvh(convert_to_body(poses, BEAT).to_motion())
        (self._directory.path / file_name).write_text(text, "utf-8")
        return file_name

    def _write_manifest(self, rows: list[dict[str, Any]]) -> Path:
        lines = [json.dumps(row) + "\n" for row in rows]
        (self._directory.path / MANIFEST_NAME).write_text("".join(lines), "utf-8")
        return self._directory.path

    def poll(self) -> bool:
        try:
            is_complete = self._monitor.poll()
        except MamboError as error:
            self.cancel()
            notes = self._monitor.notes[:MAX_NOTE_COUNT]
            raise MamboError(" ".join(["Training stopped.", str(error), *notes])) from error
        self.progress, self.notes = self._monitor.progress, self._monitor.notes[:MAX_NOTE_COUNT]
        return is_complete

    def finish(self) -> Path:
        """Stores the model under a new name, and returns its path."""
        self._monitor.process.stop()
        directory = models.get_taught_models_directory()
        name = bpy.path.clean_name(self._options.name)[:MAX_FILE_STEM_LENGTH]
        paths = (directory / f"{self._options.task} {name} {n}.safetensors" for n in count(1))
        path = next(path for path in paths if not path.exists())
        result_path = self._directory.result_path
        try:
            directory.mkdir(parents=True, exist_ok=True)
            with write_atomically(path) as temporary_path:
                shutil.copyfile(result_path, temporary_path)
        except OSError as error:
            raise MamboError(
                f"The model could not be stored in {directory}: {error.strerror}. It is still at "
                f"{result_path}."
            ) from error
        self.cancel()
        return path

    def cancel(self) -> None:
        self._monitor.stop()

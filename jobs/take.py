"""The job that generates takes: plan the requests, poll the worker, then write the keys."""

from typing import Any

import bpy
from bpy.types import Action, Object

from ..backend.constraints.options import DirectionOptions
from ..backend.errors import MamboError
from ..backend.rigging.options import KeyingOptions
from ..scene import characters, strips
from .job import Job
from .sources import TakeSource
from .take_plan import plan_takes, resolve_options
from .take_queue import RequestQueue
from .take_writer import write_takes
from .worker import start_worker


class TakeJob(Job[list[Action]]):
    """Generates one batch of takes. It references no Blender data, which an undo would free.

    `inputs` are the task options, which each take's record stores.
    """

    def __init__(
        self,
        armatures: list[Object],
        source: TakeSource,
        inputs: dict[str, Any],
        direction: DirectionOptions,
        keying: KeyingOptions,
    ) -> None:
        scene = bpy.context.scene
        direction, keying = resolve_options(armatures, source, direction, keying)
        self._scene_uid = scene.session_uid
        self._fps = strips.get_frame_rate(scene)
        self._armature_uids = [armature.session_uid for armature in armatures]
        origin_frame = source.get_origin_frame(scene)
        start_worker()  # it loads its modules while the rigs are read
        self._plan = plan_takes(armatures, source, origin_frame, inputs, direction, keying)
        self._queue = RequestQueue(self._plan.requests)

    def poll(self) -> bool:
        is_done = self._queue.poll()
        self.progress, self.notes = self._queue.progress, self._plan.notes + self._queue.notes
        return is_done

    def cancel(self) -> None:
        self._queue.cancel()

    def finish(self) -> list[Action]:
        """Writes every take, and returns each character's first one, which is left active."""
        scene = bpy.context.scene
        if not self._queue.is_done:
            raise MamboError("The take is not ready yet.")
        if scene.session_uid != self._scene_uid:
            raise MamboError("The scene was changed while the take was being generated.")
        if strips.get_frame_rate(scene) != self._fps:
            raise MamboError("The frame rate was changed while the take was being generated.")
        armatures = characters.find_by_session_uid(self._armature_uids)
        frame_offset = self._plan.source.get_origin_frame(scene) - self._plan.origin_frame
        has_pins = any(take.pins or take.has_position for take in self._queue.takes)
        if frame_offset and (has_pins or self._plan.direction.depends_on_scene):
            raise MamboError("The sound was moved while the take was being generated.")
        actions, notes = write_takes(self._plan, self._queue.takes, armatures, frame_offset)
        self.notes = [*self.notes, *notes]
        return actions

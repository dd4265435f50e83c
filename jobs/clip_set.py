"""The job that generates a character's clips: the idle first, since the one-shots start from it."""

import uuid
from dataclasses import asdict, replace

import bpy
from bpy.types import Action, Object

from ..backend.errors import MamboError
from ..backend.inference.clip_request import ClipRequest
from ..backend.inference.clip_specs import ClipSpec
from ..backend.rigging.options import KeyingOptions
from ..scene import characters, clip_sets, models, records, strips, takes
from ..scene.mannequin import add_mannequin
from .job import Job
from .take_queue import RequestQueue

TASK = "clip"


class ClipSetJob(Job[list[Action]]):
    """`idle` is generated even if it is not among `specs`. No `armature` means a mannequin."""

    def __init__(
        self,
        armature: Object | None,
        specs: list[ClipSpec],
        idle: ClipSpec,
        model: str,
        keying: KeyingOptions,
    ) -> None:
        if keying.nla or keying.upper_body:
            raise MamboError(
                "A clip is a whole action of its own, so it cannot be nla or upper_body."
            )
        scene = bpy.context.scene
        self._specs, self._keying = specs, keying
        self._armature_uids = [armature.session_uid] if armature else []
        self._model_path, body_scale = models.find_model("text", model), 1.0
        if armature:
            anatomy = takes.read_rig(armature, scene.frame_current, keying)[1]
            body_scale = anatomy.body.size / anatomy.rig.units_per_metre
        self._idle_request = ClipRequest(
            spec=idle,
            fps=strips.get_frame_rate(scene),
            model=str(self._model_path),
            body_scale=body_scale,
        )
        self._requests = [
            replace(self._idle_request, spec=spec) for spec in dict.fromkeys([idle, *specs])
        ]
        self._queue = RequestQueue(self._requests, self._complete_request)

    def _complete_request(self, request: ClipRequest) -> ClipRequest:
        return replace(request, idle=self._queue.takes[0].poses)

    def poll(self) -> bool:
        is_done = self._queue.poll()
        self.progress = self._queue.progress
        self.notes = [
            f"{request.spec.name}: {note}"
            for request, take in zip(self._requests, self._queue.takes, strict=False)
            for note in take.notes
        ]
        return is_done

    def cancel(self) -> None:
        self._queue.cancel()

    def finish(self) -> list[Action]:
        """Returns each clip's action."""
        if not self._queue.is_done:
            raise MamboError("The clips are not ready yet.")
        if strips.get_frame_rate(bpy.context.scene) != self._idle_request.fps:
            raise MamboError("The frame rate was changed while the clips were being generated.")
        (armature,) = characters.find_by_session_uid(self._armature_uids) or [add_mannequin()]
        results = {
            item.spec: take for item, take in zip(self._requests, self._queue.takes, strict=True)
        }
        clips = {spec: results[spec] for spec in self._specs}
        actions = clip_sets.write_clips(armature, self._queue.takes[0], clips, self._keying)
        for spec, action in zip(self._specs, actions, strict=True):
            fields = {name: value for name, value in asdict(spec).items() if name != "name"}
            inputs = {"clips": {spec.name: fields}, "model": self._idle_request.model}
            record = records.TakeRecord(
                task=TASK,
                inputs=inputs | asdict(self._keying),
                model_digests=(records.compute_model_digest(self._model_path),),
                scene_frame=clip_sets.FIRST_FRAME,
                batch_id=uuid.uuid4().hex,
                take_number=1,
                owner_name=armature.name,
                previous_action_name=None,
                is_spliced=False,
                beats=(),
            )
            records.write_take_record(action, record)
        return actions

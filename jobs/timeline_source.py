"""A take that follows the scene's timeline of prompts, songs and lines."""

import copy
import zlib
from dataclasses import replace
from typing import Any

import bpy
from bpy.types import Object, Scene

from ..backend.constraints.motion_constraints import MotionConstraints
from ..backend.dance.request import DanceOptions
from ..backend.errors import MamboError
from ..backend.gesture.request import EMOTIONS, GestureOptions
from ..backend.inference.timeline_options import TimelineOptions
from ..backend.inference.timeline_request import TimelineBlock, TimelineRequest
from ..backend.rigging.anatomy import Anatomy
from ..backend.text.request import TextOptions
from ..scene import cues, dialogue
from .partners import locate_partners
from .sources import AudioSource, Clauses, PromptSource, SpeechSource, TakeSource, resolve_model

# A listener shows this fraction of the speaker's emotion, or of the one that answers it.
REACTION_STRENGTH = 0.5
REACTIONS = {"anger": "fear", "contempt": "anger"}
LISTENER_SEED_COUNT = 1000


class TimelineSource(TakeSource):
    """The blocks that the scene's markers and strips define."""

    task = source_id = "timeline"

    def __init__(self, options: TimelineOptions) -> None:
        super().__init__()
        scene = bpy.context.scene
        self._options = options
        self._text_model = resolve_model(
            TextOptions(model=options.text_model, allow_empty_prompt=True)
        )
        self._cues = cues.read_blocks(scene)
        self._cast = cues.list_cast(scene)
        self._character = ""
        self._partner_position: complex | None = None
        self._set_blocks(self._cues)
        self.frame_range = self._cues[0].first_frame, max(cue.last_frame for cue in self._cues)
        self.has_sound = any(source.has_sound for source, _, _ in self._blocks)
        self.model_paths = [source.model_paths[0] for source, _, _ in self._blocks]

    def _set_blocks(self, blocks: list[cues.Cue]) -> None:
        self._blocks = [self._read_block(bpy.context.scene, cue) for cue in blocks]
        self.prompts = tuple(prompt for source, _, _ in self._blocks for prompt in source.prompts)

    def _list_character_blocks(self, character: str) -> list[cues.Cue]:
        assigned = cues.read_character_blocks(bpy.context.scene, character)
        blocks = assigned + dialogue.list_heard_lines(assigned, self._cues, self.fps)
        return sorted(blocks, key=lambda block: block.first_frame)

    def select_performers(self, armatures: list[Object]) -> list[Object]:
        if not self._cast:
            return armatures
        performers = [obj for obj in armatures if self._list_character_blocks(obj.name)]
        if not performers:
            raise MamboError(f"The timeline's blocks are given to {', '.join(self._cast)} only.")
        self._cast = list(dict.fromkeys([*self._cast, *(obj.name for obj in performers)]))
        return performers

    def assign_character(self, armature: Object, anatomy: Anatomy) -> "TimelineSource":
        if not self._cast:
            return self
        name, source = armature.name, copy.copy(self)
        blocks = self._list_character_blocks(name)
        source._character = name
        source._set_blocks(blocks)
        source.looks = dialogue.list_looks(name, blocks, self._cues, self._cast, self.fps)
        # Where a partner that acts or is pinned will stand is not yet known.
        objects: Any = bpy.context.scene.objects
        stationary = [
            partner
            for partner in dict.fromkeys(look.partner for look in source.looks)
            if not objects[partner].mambo_pins
            and not any(cue.kind == "do" and cue.is_given_to(partner) for cue in self._cues)
        ]
        source._partner_position = locate_partners(
            armature, anatomy, stationary, self.frame_range[0]
        )
        return source

    def _read_block(
        self, scene: Scene, cue: cues.Cue
    ) -> tuple[PromptSource | AudioSource, int, MotionConstraints]:
        """The block's source, its origin frame, and its range counted from there."""
        try:
            source = self._create_source(cue)
            origin = round(source.get_origin_frame(scene))
            constraints = MotionConstraints(
                first_frame=cue.first_frame - origin,
                last_frame=cue.last_frame - origin,
            )
            constraints = source.add_cues(constraints, origin)
            source.create_request(0, constraints, {})  # validates the block's length
        except MamboError as error:
            raise MamboError(f"The block at frame {cue.first_frame}: {error}") from error
        return source, origin, constraints

    def _create_source(self, cue: cues.Cue) -> PromptSource | AudioSource:
        if cue.kind == "do":
            source = PromptSource(
                TextOptions(prompt=cue.words, seed=cue.seed, model=self._text_model)
            )
            source.frame = cue.first_frame
            return source
        if cue.kind == "dance":
            return AudioSource(
                DanceOptions(
                    style=cue.words, seed=cue.seed, strip=cue.strip, model=self._options.dance_model
                )
            )
        # An emotion, a speaker and `listening` are each optional, in any order.
        words = cue.words.casefold().replace(",", " ").split()
        emotion = next((word for word in words if word in EMOTIONS), "")
        options = GestureOptions(
            emotion=emotion,
            speaker=" ".join(word for word in words if word not in (emotion, "listening")),
            listening=cue.is_listening,
            seed=cue.seed,
            strip=cue.strip,
            model=self._options.gesture_model,
        )
        if cue.is_heard:  # each listener reacts in its own way
            options = replace(
                options,
                emotion=REACTIONS.get(emotion, emotion),
                strength=REACTION_STRENGTH,
                speaker="",
                seed=zlib.crc32(f"{self._character} {cue.seed} {cue.strip}".encode())
                % LISTENER_SEED_COUNT,
            )
        return SpeechSource(options)

    def create_request(
        self, seed_offset: int, constraints: MotionConstraints, clauses: Clauses
    ) -> TimelineRequest:
        blocks = tuple(
            TimelineBlock(
                request=source.create_request(
                    self._options.seed + seed_offset, block_constraints, clauses
                ),
                origin_frame=origin,
            )
            for source, origin, block_constraints in self._blocks
        )
        partner = self._partner_position
        return TimelineRequest(
            blocks=blocks,
            fps=self.fps,
            constraints=constraints,
            text_model=self._text_model,
            character=self._character,
            scene_range=self.frame_range if self._cast else (),
            partner_position=() if partner is None else (partner.real, partner.imag),
        )

    def format_title(self, seed_offset: int) -> str:
        return f"timeline {self._options.seed + seed_offset}"

    def get_origin_frame(self, scene: Scene) -> float:
        if cues.read_blocks(scene) != self._cues:
            raise MamboError("The timeline was changed while the take was being generated.")
        return 0

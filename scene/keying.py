"""Keys solved takes as one transaction: write the actions, check the playback, or roll back."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from bpy.types import Action

from ..backend.motion.contacts import find_footfalls
from . import characters
from .actions import ActionWriter
from .playback_check import check_playback
from .rollback import roll_back_on_error
from .takes import SolvedTake


@dataclass(frozen=True, kw_only=True)
class WrittenAction:
    """The action that one object or Key got for one take."""

    obj: Any
    action: Action
    previous_action: Action | None


@contextmanager
def key_takes(
    batches: list[list[SolvedTake]], titles: list[list[str]]
) -> Iterator[list[list[list[WrittenAction]]]]:
    """Writes each armature's alternative takes, and leaves its first one playing.

    It yields them indexed by armature, take and object, where the armature is the first object.
    Raises MamboError if a first take does not play. That, or an error in the block, undoes all.
    """
    objects = dict.fromkeys(
        obj for takes in batches for take in takes for obj in (*take.objects, *take.face.shape_keys)
    )
    with roll_back_on_error(objects):
        written = [
            _write_batch(takes, take_titles, append_name=len(batches) > 1)
            for takes, take_titles in zip(batches, titles, strict=True)
        ]
        for takes in batches:
            with characters.prefix_errors(takes[0].armature):
                check_playback(takes[0])
        yield written


def _write_batch(
    takes: list[SolvedTake], titles: list[str], *, append_name: bool
) -> list[list[WrittenAction]]:
    armature, faces = takes[0].armature, takes[0].face.shape_keys
    written: list[list[WrittenAction]] = [[] for _ in takes]
    owners: list[Any] = [*takes[0].objects, *faces]
    for obj in owners:
        parts = [take.face.shape_keys.get(obj, take) for take in takes]
        tracks = [[item for item in part.tracks if item[0].id_data == obj] for part in parts]
        with characters.prefix_errors(armature):
            writer = ActionWriter(obj, tracks, parts[0].write_options)
            for index, take in reversed(list(enumerate(takes))):
                name = titles[index]
                if append_name or obj != armature:
                    name += f" ({obj.user.name if obj in faces else obj.name})"
                pose_markers = _list_footfall_markers(take) if obj == armature else []
                action = writer.write_action(index, name, pose_markers)
                written[index].append(
                    WrittenAction(obj=obj, action=action, previous_action=writer.previous_action)
                )
        writer.remove_temporary_action()
    return written


def _list_footfall_markers(solved: SolvedTake) -> list[tuple[str, int]]:
    options = solved.write_options
    footfalls = find_footfalls(solved.take.poses) if options.loop else []
    return [(f"{side} foot", round(options.start_frame) + frame) for side, frame in footfalls]

"""Switches between the takes that one call generated, and deletes the unused ones."""

import re
from contextlib import suppress

import bpy
from bpy.types import Action, Object

from ..backend.errors import MamboError
from . import provenance, versions
from .records import (
    RECORD_PROPERTY,
    TakeRecord,
    get_active_action,
    read_active_record,
    read_take_record,
)


def _read_records() -> dict[Action, TakeRecord]:
    records = {}
    for action in bpy.data.actions:
        with suppress(MamboError):
            records[action] = read_take_record(action)
    return records


def _read_batch(batch_id: str) -> dict[Action, TakeRecord]:
    """The actions of one call, including any copies of them that the user has made."""
    return {
        action: read_take_record(action)
        for action in bpy.data.actions
        if batch_id in str(action.get(RECORD_PROPERTY, ""))
    }


def _has_original_name(action: Action, record: TakeRecord) -> bool:
    """For a take with no provenance, whether its name still ends with its seed and its owner."""
    has_original_name = provenance.has_original_name(action)
    if has_original_name is None:
        pattern = rf".* {record.inputs['seed']}( \({re.escape(record.owner_name)}\))?"
        return bool(re.fullmatch(pattern, action.name))
    return has_original_name


def switch_take(obj: Object, step: int) -> int:
    """Activates the take `step` after the active one, on every object of its batch."""
    active_record = read_active_record(obj)
    batch = _read_batch(active_record.batch_id)
    numbers = sorted({record.take_number for record in batch.values()})
    number = numbers[(numbers.index(active_record.take_number) + step) % len(numbers)]
    for owner in (*bpy.data.objects, *bpy.data.shape_keys):
        if not (owner_record := batch.get(get_active_action(owner))):
            continue
        candidates = [
            action
            for action, record in batch.items()
            if (record.owner_name, record.take_number) == (owner_record.owner_name, number)
        ]
        if candidates:
            original = max(candidates, key=lambda action: _has_original_name(action, batch[action]))
            versions.assign_action(owner, original)
    return number


def delete_sibling_takes(obj: Object) -> None:
    """Deletes the other takes of the active take's batch that the user has not touched.

    A take stays if it is a copy, was renamed, edited or marked as an asset, is in use, or is what
    another take was spliced into.
    """
    active_record = read_active_record(obj)
    records = _read_records()
    spliced_names = {
        record.previous_action_name for record in records.values() if record.is_spliced
    }
    for action, record in records.items():
        if (
            record.batch_id == active_record.batch_id
            and record.take_number != active_record.take_number
            and action.users == int(action.use_fake_user)
            and not (action.library or action.asset_data or action.name in spliced_names)
            and _has_original_name(action, record)
            and provenance.is_unedited(action)
        ):
            bpy.data.actions.remove(action)

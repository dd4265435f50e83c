"""Blender properties generated from the backend's option declarations.

Each mixin is shared by an operator and by the sidebar's settings.
"""

import inspect
from collections.abc import Container, Mapping
from contextlib import suppress
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty
from bpy.types import Context

from .. import api
from ..backend.constraints.options import BatchOptions, DirectionOptions, FormationOptions
from ..backend.dance.request import DanceOptions
from ..backend.errors import MamboError
from ..backend.gesture.request import EMOTIONS, GestureOptions
from ..backend.inference.clip_specs import ClipSpec
from ..backend.inference.timeline_options import TimelineOptions
from ..backend.options import Options, OptionSpec, get_option_specs
from ..backend.rigging.options import KeyingOptions
from ..backend.text.request import TextOptions
from ..backend.training.request import TrainingOptions
from ..scene import strips

TIMELINE_DIRECTIONS = {"keep_poses", "path", "ground", "look_at"}
# A script's call must not inherit the values of the last click.
SKIP_SAVE: Any = {"SKIP_SAVE"}
OVERRIDABLE: Any = {"LIBRARY_OVERRIDABLE"}
PATH_OPTIONS: Any = set(SKIP_SAVE)
if bpy.app.version >= (4, 5):
    PATH_OPTIONS.add("PATH_SUPPORTS_BLEND_RELATIVE")


def _search_styles(self: Any, _context: Context | None, _text: str) -> list[str]:
    with suppress(MamboError):
        return api.styles(self.model)
    return []


def _search_speakers(self: Any, _context: Context | None, _text: str) -> list[str]:
    with suppress(MamboError):
        return api.speakers(self.model)
    return []


def _search_emotions(_self: Any, _context: Context | None, _text: str) -> list[str]:
    return list(EMOTIONS)


def _search_strips(_self: Any, context: Context, _text: str) -> list[str]:
    return strips.list_sound_names(context.scene)


def _search_curves(_self: Any, context: Context, _text: str) -> list[str]:
    return [obj.name for obj in context.scene.objects if obj.type == "CURVE"]


def _search_objects(_self: Any, context: Context, _text: str) -> list[str]:
    return [obj.name for obj in context.scene.objects]


def _search_ground(_self: Any, context: Context, _text: str) -> list[str]:
    meshes = [obj.name for obj in context.scene.objects if obj.type == "MESH"]
    return [collection.name for collection in context.scene.collection.children_recursive] + meshes


# Arguments of `bpy.props` that only affect how a property is drawn, by option name.
WIDGET_ARGUMENTS: dict[str, dict[str, Any]] = {
    "bpm": {"step": 100},
    "emotion": {"search": _search_emotions},
    "face": {"search": _search_objects},
    "first_beat": {"precision": 3},
    "ground": {"search": _search_ground},
    "look_at": {"search": _search_objects},
    "minutes": {"step": 100},
    "path": {"search": _search_curves},
    "seconds": {"step": 100, "precision": 1},
    "speaker": {"search": _search_speakers},
    "strip": {"search": _search_strips},
    "style": {"search": _search_styles},
}


def list_enum_items(choices: Mapping[str, str]) -> list[tuple[str, str, str]]:
    return [(value, value.replace("_", " ").title(), text) for value, text in choices.items()]


def create_property(name: str, spec: OptionSpec, **overrides: Any) -> Any:
    """Limits are soft, so that a value out of range is rejected and not silently clamped."""
    arguments: dict[str, Any] = {
        "name": spec.label,
        "description": spec.description,
        "default": spec.default,
        "options": PATH_OPTIONS if spec.path_type else SKIP_SAVE,
        **WIDGET_ARGUMENTS.get(name, {}),
        **overrides,
    }
    if spec.choices:
        return EnumProperty(items=list_enum_items(spec.choices), **arguments)
    if spec.path_type:
        arguments["subtype"] = spec.path_type
    if spec.limits:
        arguments |= {"soft_min": min(spec.limits[0], spec.default), "soft_max": spec.limits[1]}
    factories: dict[type, Any] = {
        bool: BoolProperty,
        int: IntProperty,
        float: FloatProperty,
        str: StringProperty,
    }
    return factories[type(spec.default)](**arguments)


def _create_mixin(
    options_type: type[Options], exclude: Container[str] = (), **overrides: Any
) -> Any:
    annotations = {
        name: create_property(name, spec, **overrides)
        for name, spec in get_option_specs(options_type).items()
        if name not in exclude
    }
    return type(f"{options_type.__name__}Mixin", (), {"__annotations__": annotations})


DanceProperties: Any = _create_mixin(DanceOptions)
TextProperties: Any = _create_mixin(TextOptions)
GestureProperties: Any = _create_mixin(GestureOptions)
TimelineProperties: Any = _create_mixin(TimelineOptions)
BatchProperties: Any = _create_mixin(BatchOptions)
DirectionProperties: Any = _create_mixin(DirectionOptions, exclude=get_option_specs(BatchOptions))
TimelineDirectionProperties: Any = _create_mixin(
    DirectionOptions, exclude=get_option_specs(DirectionOptions).keys() - TIMELINE_DIRECTIONS
)
FormationProperties: Any = _create_mixin(FormationOptions)
KeyingProperties: Any = _create_mixin(KeyingOptions)
ClipProperties: Any = _create_mixin(ClipSpec, override=OVERRIDABLE)
TrainingProperties: Any = _create_mixin(TrainingOptions)


class TakeProperties(DirectionProperties, BatchProperties, KeyingProperties):
    """The options that all three generators accept."""


def get_property_values(owner: Any, *mixins: type) -> dict[str, Any]:
    """The values on `owner` of every property that `mixins` declare."""
    bases = [base for mixin in mixins for base in mixin.__mro__]
    return {name: getattr(owner, name) for base in bases for name in inspect.get_annotations(base)}

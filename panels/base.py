"""The base class of the sidebar's panels, and their shared drawing functions."""

from functools import cache
from typing import Any

import bpy
from bpy.types import Context, Panel

from .. import api
from ..operators.base import JobOperator
from ..operators.pins import get_pinned_character
from ..properties.options import (
    BatchProperties,
    DirectionProperties,
    KeyingProperties,
    get_property_values,
)
from .set_up import BUTTON_SCALE, draw_set_up

PROMPT_PLACEHOLDER = "What the character does"


class SidebarPanel(Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Mambo"

    def draw_properties(self, owner: Any, *names: str) -> None:
        column = self.layout.column()
        column.use_property_split = True
        column.use_property_decorate = False
        for name in names:
            column.prop(owner, name)

    def draw_generate_button(
        self, context: Context, operator: str, icon: str, options: dict[str, Any]
    ) -> None:
        """A generator's button, and the directing options in effect, whose panel may be closed."""
        settings = get_settings(context)
        shared_options = get_property_values(settings, DirectionProperties, BatchProperties)
        self.draw_job_button(context, operator, icon, options | shared_options)
        if labels := _list_active_directions(context):
            self.layout.label(text=", ".join(labels), icon="INFO")

    def draw_job_button(
        self,
        context: Context,
        operator: str,
        icon: str,
        options: dict[str, Any],
        *,
        with_keying: bool = True,
    ) -> None:
        """The operator's button, unless a job is running or Set Up is required."""
        if draw_set_up(self.layout, context):
            return
        row = self.layout.row()
        row.scale_y = BUTTON_SCALE
        if JobOperator.running:
            fraction, label = JobOperator.running.progress
            row.progress(factor=fraction, text=label)
            self.layout.label(text="Esc cancels")
        else:
            _schedule_warm_up()
            keying = get_property_values(get_settings(context), KeyingProperties)
            draw_button(row, operator, options | keying if with_keying else options, icon=icon)


def get_settings(context: Context) -> Any:
    """`Scene.mambo`: the dance, directing and keying options, and the other panels' groups."""
    scene: Any = context.scene
    return scene.mambo


def draw_button(layout: Any, operator: str, properties: dict[str, Any], **appearance: Any) -> None:
    """The operator receives every value as a property, so a script can make the same call.

    `appearance` holds keyword arguments of `UILayout.operator`, such as `text` and `icon`.
    """
    button = layout.operator(operator, **appearance)
    for name, value in properties.items():
        setattr(button, name, value)


def _list_active_directions(context: Context) -> list[str]:
    """The labels of the directing options that differ from their defaults, and the pins."""
    settings, labels = get_settings(context), []
    for name, value in get_property_values(settings, DirectionProperties).items():
        definition = settings.bl_rna.properties[name]
        # `speed` has no effect without `loop`, which is listed.
        if name != "speed" and value != definition.default:
            labels.append(definition.name)
    character = get_pinned_character(context)
    if count := sum(pin.enabled for pin in character.mambo_pins) if character else 0:
        labels.append("1 pin" if count == 1 else f"{count} pins")
    return labels


@cache
def _schedule_warm_up() -> None:
    """Runs once, when the tab is first drawn, so that the first click does not wait for imports."""
    bpy.app.timers.register(api.warm_up)

"""Generate Motion, and the browser of the text model's actions."""

from contextlib import suppress
from typing import Any

from bpy.props import EnumProperty
from bpy.types import Action, Operator

from .. import api
from ..backend.errors import MamboError
from ..jobs.job import Job
from ..properties.options import TakeProperties, TextProperties, get_property_values
from .base import JobOperator

# Blender does not copy the strings of a dynamic enum, so they must stay referenced.
_action_items: list[tuple[str, str, str]] = []


class GenerateText(TextProperties, TakeProperties, JobOperator):
    """Make the selected characters act out the prompt. With nothing selected, add a mannequin"""

    bl_idname = "mambo.generate_text"
    bl_label = "Generate Motion"
    bl_options = {"UNDO"}

    def start_job(self) -> Job[list[Action]]:
        return api.start_text(**get_property_values(self, TextProperties, TakeProperties))


def _list_action_items(_self: Any, context: Any) -> list[tuple[str, str, str]]:
    _action_items.clear()
    with suppress(MamboError):
        names = api.list_known_actions(context.scene.mambo.text.model)
        _action_items.extend((name, name[:1].upper() + name[1:], "") for name in names)
    return _action_items


class BrowseActions(Operator):
    """Search the actions that the model knows, and add one to the prompt"""

    bl_idname = "mambo.browse_actions"
    bl_label = "Browse Actions"
    bl_options = {"UNDO"}
    bl_property = "action"

    action: EnumProperty(name="Action", items=_list_action_items)

    def invoke(self, context: Any, _event: Any) -> Any:
        context.window_manager.invoke_search_popup(self)
        return {"INTERFACE"}

    def execute(self, context: Any) -> Any:
        settings = context.scene.mambo.text
        settings.prompt = ", then ".join(filter(None, [settings.prompt.strip(), self.action]))
        return {"FINISHED"}

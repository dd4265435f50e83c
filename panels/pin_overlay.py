"""Draws the selected character's pins in the viewport."""

import math
from typing import Any

import bpy

from ..backend.constraints.pin_parts import POSITION, SEAT
from ..operators.pins import get_pinned_character
from ..scene import pins

RADIUS_PIXELS, FONT_PIXELS, LINE_PIXELS = 7, 12, 2
CIRCLE_SEGMENT_COUNT = 16
COLOR, CURRENT_COLOR, ROUTE_COLOR = (0.3, 0.75, 1, 1), (1, 0.8, 0.2, 1), (0.3, 0.75, 1, 0.4)

_handlers: list[Any] = []


def list_visible_pins(context: Any) -> list[tuple[Any, str]]:
    """The pins to draw, in order of time, each with its label."""
    character = get_pinned_character(context)
    stored = [pin for pin in character.mambo_pins if pin.enabled] if character else []
    labelled = []
    for pin in sorted(filter(pins.has_target, stored), key=lambda pin: pin.start_frame):
        end = f"-{pin.end_frame}" if pin.end_frame > pin.start_frame else ""
        labelled.append((pin, f"{pin.start_frame}{end}  {pins.format_label(pin)}"))
    return labelled


def _draw_pins() -> None:
    context: Any = bpy.context
    if not (context.space_data.overlay.show_overlays and (labelled := list_visible_pins(context))):
        return
    import blf
    import gpu
    from bpy_extras.view3d_utils import location_3d_to_region_2d
    from gpu_extras.batch import batch_for_shader

    scale = context.preferences.system.ui_scale
    shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")

    def draw_line(points: list[tuple[float, float]], color: tuple[float, ...]) -> None:
        gpu.state.blend_set("ALPHA")
        shader.bind()
        shader.uniform_float("viewportSize", (context.region.width, context.region.height))
        shader.uniform_float("lineWidth", LINE_PIXELS * scale)
        shader.uniform_float("color", color)
        batch_for_shader(shader, "LINE_STRIP", {"pos": [(x, y, 0) for x, y in points]}).draw(shader)

    route, label_positions = [], list[tuple[float, float]]()
    angles = [math.tau * i / CIRCLE_SEGMENT_COUNT for i in range(CIRCLE_SEGMENT_COUNT + 1)]
    radius, line_height = RADIUS_PIXELS * scale, 1.3 * FONT_PIXELS * scale
    blf.size(0, FONT_PIXELS * scale)
    for pin, label in labelled:
        location = pin.target.matrix_world.translation
        if not (point := location_3d_to_region_2d(context.region, context.region_data, location)):
            continue
        x, y = point.x, point.y
        is_current = pin.start_frame <= context.scene.frame_current <= pin.end_frame
        color = CURRENT_COLOR if is_current else COLOR
        draw_line([(x + radius * math.cos(a), y + radius * math.sin(a)) for a in angles], color)
        if pin.part in (POSITION, SEAT):
            route.append((x, y))
        while any(
            abs(x - u) < 10 * line_height and abs(y - v) < line_height for u, v in label_positions
        ):
            y += line_height
        label_positions.append((x, y))
        blf.position(0, x + 1.6 * radius, y - radius / 2, 0)
        blf.color(0, *color)
        blf.draw(0, label)
    if len(route) > 1:
        draw_line(route, ROUTE_COLOR)
    gpu.state.blend_set("NONE")


def register_overlay() -> None:
    _handlers.append(bpy.types.SpaceView3D.draw_handler_add(_draw_pins, (), "WINDOW", "POST_PIXEL"))


def unregister_overlay() -> None:
    bpy.types.SpaceView3D.draw_handler_remove(_handlers.pop(), "WINDOW")

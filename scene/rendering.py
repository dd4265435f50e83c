"""Adds a camera, a light and a floor for a character, and renders a video with sound."""

import math
import shutil
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import bpy
from mathutils import Vector

from ..backend.files import write_atomically
from . import versions
from .bone_map import find_bone_map
from .mannequin import get_or_create_material

UP = Vector((0, 0, 1)).freeze()
BOUNDS_SAMPLE_COUNT = 60  # frames at which the character's extent is measured
CAMERA_ELEVATION = 0.16  # height per unit of distance
CAMERA_HEIGHT_MARGIN = 1.15
CAMERA_DEPTH_MARGIN = 0.3  # of the take's horizontal extent, added to the camera's distance
CLIP_DISTANCE = 200  # character heights
FLOOR_RADIUS = 40  # character heights
# On the stage's camera. While the scene still has this engine, videos get the stage's own look.
STAGE_ENGINE_PROPERTY = "mambo_stage_engine"
# The order in which the properties that select a format are restored, before all others.
FORMAT_PROPERTIES = {"media_type": 0, "file_format": 1, "format": 2, "codec": 3}


def add_stage(armature: Any) -> None:
    """Adds a camera that frames the whole take from the front, a sun and a floor."""
    scene: Any = bpy.context.scene
    bone_names = find_bone_map(armature)
    center, size = _measure_bounds(armature, list(bone_names.values()))
    left_hip, right_hip = (
        armature.matrix_world @ armature.data.bones[bone_names[role]].head_local
        for role in ("left_thigh", "right_thigh")
    )
    camera_direction = (left_hip - right_hip).cross(UP).normalized() + CAMERA_ELEVATION * UP
    scene.camera = _add_camera(center, size, camera_direction)
    sun_direction = camera_direction + Vector((0.5, 0, 1.2))
    _add_object("Sun", bpy.data.lights.new("Sun", "SUN"), sun_direction).data.energy = 3
    _add_floor(center, FLOOR_RADIUS * size.z).location.z = armature.matrix_world.translation.z
    scene.camera[STAGE_ENGINE_PROPERTY] = scene.render.engine


def _measure_bounds(armature: Any, bone_names: list[str]) -> tuple[Vector, Vector]:
    """The center and the size of the box that contains the bones throughout the frame range."""
    scene: Any = bpy.context.scene
    current_frame = scene.frame_current
    step = (scene.frame_end - scene.frame_start) // BOUNDS_SAMPLE_COUNT + 1
    points = []
    for frame in range(scene.frame_start, scene.frame_end + 1, step):
        scene.frame_set(frame)
        points += [armature.matrix_world @ armature.pose.bones[name].tail for name in bone_names]
    scene.frame_set(current_frame)
    coordinates = list(zip(*points, strict=True))
    minimum, maximum = Vector(list(map(min, coordinates))), Vector(list(map(max, coordinates)))
    return (minimum + maximum) / 2, maximum - minimum


def _add_camera(center: Vector, size: Vector, direction: Vector) -> Any:
    render = bpy.context.scene.render
    camera = _add_object("Camera", bpy.data.cameras.new("Camera"), direction)
    camera.data.sensor_fit = "VERTICAL"
    width = max(size.x, size.y)
    height = max(size.z * CAMERA_HEIGHT_MARGIN, width * render.resolution_y / render.resolution_x)
    distance = height / 2 / math.tan(camera.data.angle_y / 2) + CAMERA_DEPTH_MARGIN * width
    camera.location = center + direction * distance
    camera.data.clip_end = CLIP_DISTANCE * size.z
    return camera


def _add_floor(center: Vector, radius: float) -> Any:
    corners = [
        (center.x + x * radius, center.y + y * radius, 0)
        for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))
    ]
    mesh = bpy.data.meshes.new("Floor")
    mesh.from_pydata(corners, [], [(0, 1, 2, 3)])
    mesh.materials.append(get_or_create_material("Mambo Floor", (0.8, 0.82, 0.88, 1)))
    return _add_object("Floor", mesh, UP)


def _add_object(name: str, data: Any, z_axis: Vector) -> Any:
    obj = bpy.data.objects.new(name, data)
    obj.rotation_euler = z_axis.to_track_quat("Z", "Y").to_euler()
    bpy.context.scene.collection.objects.link(obj)
    return obj


def _set_temporarily(stack: ExitStack, owner: Any, **values: Any) -> None:
    """Sets properties in order. Closing `stack` restores them in reverse order."""
    for name, value in values.items():
        previous = getattr(owner, name)
        stack.callback(
            setattr, owner, name, tuple(previous) if isinstance(value, tuple) else previous
        )
        setattr(owner, name, value)


def _restore_on_close(stack: ExitStack, settings: Any) -> None:
    """Restores every property of `settings`: changing a format resets those that depend on it."""
    names = [
        item.identifier
        for item in settings.bl_rna.properties
        if not item.is_readonly and item.type != "POINTER"
    ]
    names.sort(key=lambda name: FORMAT_PROPERTIES.get(name, len(FORMAT_PROPERTIES)))
    values = {name: getattr(settings, name) for name in names}

    def restore_values() -> None:
        for name, value in values.items():
            # An enum that does not apply to the format has a value that cannot be assigned.
            if getattr(settings, name) != value:
                with suppress(TypeError):
                    setattr(settings, name, value)

    stack.callback(restore_values)


def _apply_stage_look(stack: ExitStack, scene: Any) -> None:
    world = bpy.data.worlds.new("Mambo Stage")
    stack.callback(bpy.data.worlds.remove, world)
    world.color = (0.36, 0.4, 0.48)
    _set_temporarily(stack, scene, world=world)
    _set_temporarily(stack, scene.render, engine="BLENDER_WORKBENCH")
    _set_temporarily(stack, scene.view_settings, look="None", exposure=0.7)
    _set_temporarily(stack, scene.view_settings, view_transform="Standard")
    _set_temporarily(stack, scene.display, render_aa="FXAA", light_direction=(0.35, 0.8, 0.5))
    _set_temporarily(stack, scene.display.shading, show_shadows=True, shadow_intensity=0.35)


def render_video(path: Path) -> None:
    """Renders the frame range as H.264 and AAC, and then restores the scene's settings."""
    scene: Any = bpy.context.scene
    render = scene.render
    # Blender expands # and braces in an output path, so it renders to a temporary one.
    render_path = str(Path(bpy.app.tempdir, "video.mp4"))
    with ExitStack() as stack:
        if scene.camera.get(STAGE_ENGINE_PROPERTY) == render.engine:
            _apply_stage_look(stack, scene)
        _restore_on_close(stack, render.ffmpeg)
        _restore_on_close(stack, render.image_settings)
        versions.set_video_output(scene)
        render.ffmpeg.format, render.ffmpeg.codec = "MPEG4", "H264"
        render.ffmpeg.audio_codec = "AAC"
        _set_temporarily(stack, render, filepath=render_path, use_sequencer=True)
        # Image strips are muted because, in Blender 5, disabling the sequencer drops the sound too.
        for strip in versions.get_strips(scene.sequence_editor) if scene.sequence_editor else ():
            if strip.type not in ("SOUND", "META"):
                _set_temporarily(stack, strip, mute=True)
        bpy.ops.render.render(animation=True)
    with write_atomically(path) as temporary_path:
        shutil.move(render_path, temporary_path)

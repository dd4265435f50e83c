"""Writes a character and its kept clips as one glTF or FBX file, with Blender's exporters."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy

from ..backend.errors import MamboError
from ..backend.files import check_output_path
from ..backend.inference.clip_specs import ClipSpec, check_unique_names
from ..backend.rigging.control_goals import find_root_bone
from ..backend.rigging.options import KeyingOptions
from . import versions
from .takes import read_rig

GLTF_FORMATS = {".glb": "GLB", ".gltf": "GLTF_SEPARATE"}


def export_clips(armature: Any, path: Path, *, overwrite: bool) -> list[str]:
    """Returns the names of the clips that it wrote. The scene is left as it was."""
    suffix = path.suffix.lower()
    if suffix not in (*GLTF_FORMATS, ".fbx"):
        raise MamboError(f"{path.name} must end in .glb, .gltf or .fbx.")
    rows = [row for row in armature.mambo_clips if row.keep and row.action]
    if not rows:
        raise MamboError(f"{armature.name} has no kept clips. Generate a clip set first.")
    check_unique_names([ClipSpec(name=row.name, prompt="clip") for row in rows])
    check_output_path(path, [], overwrite, "overwrite=True")
    root = find_root_bone(read_rig(armature, 1, KeyingOptions())[1])
    with _copy_character(armature) as copy:
        if root is not None:  # a control rig's mechanisms are left out, but root motion needs this
            copy.pose.bones[root].bone.use_deform = True
        for row in rows:
            slot = next(iter(getattr(row.action, "slots", ())), None)
            strip = versions.create_nla_strip(copy, row.action, slot, *row.action.frame_range)
            strip.name = copy.animation_data.nla_tracks[-1].name = row.name
        try:
            _run_exporter(path)
        except RuntimeError as error:
            reason = str(error).strip().splitlines()[-1]
            raise MamboError(f"Blender could not write {path.name}. {reason}") from error
    return [row.name for row in rows]


def _list_meshes(armature: Any) -> list[Any]:
    return [
        obj
        for obj in bpy.context.view_layer.objects
        if obj.type == "MESH"
        and not obj.hide_render
        and (obj.find_armature() == armature or obj in armature.children_recursive)
    ]


@contextmanager
def _copy_character(armature: Any) -> Iterator[Any]:
    """Yields an unanimated copy that has the original's names, alone in a temporary scene."""
    current_scene, originals = bpy.context.scene, [armature, *_list_meshes(armature)]
    copies = {obj: obj.copy() for obj in originals}
    copy = copies[armature]
    copy.data = data = armature.data.copy()
    scene: Any = bpy.data.scenes.new("Mambo Export")
    names = {obj: obj.name for obj in originals if not (obj.library or obj.override_library)}
    try:
        scene.render.fps, scene.render.fps_base = (
            current_scene.render.fps,
            current_scene.render.fps_base,
        )
        scene.unit_settings.scale_length = current_scene.unit_settings.scale_length
        for obj in copies.values():
            scene.collection.objects.link(obj)
            obj.hide_viewport = False
            animation = obj.animation_data or obj.animation_data_create()
            animation.action, animation.use_nla = None, True
            for track in list(animation.nla_tracks):
                animation.nla_tracks.remove(track)
            if obj.parent in copies:
                inverse = obj.matrix_parent_inverse.copy()
                obj.parent = copies[obj.parent]
                obj.matrix_parent_inverse = inverse
            for modifier in obj.modifiers:
                if modifier.type == "ARMATURE" and modifier.object == armature:
                    modifier.object = copy
        for obj, name in names.items():
            obj.name = "Mambo Original"
            copies[obj].name = name
        with versions.switch_scene(scene):
            yield copy
    finally:
        bpy.data.batch_remove([scene, data, *copies.values()])
        for obj, name in names.items():
            obj.name = name


def _run_exporter(path: Path) -> None:
    if path.suffix.lower() == ".fbx":
        bpy.ops.export_scene.fbx(
            filepath=str(path),
            add_leaf_bones=False,
            use_armature_deform_only=True,
            bake_anim_use_all_actions=False,
            bake_anim_simplify_factor=0,
        )
        return
    options: dict[str, Any] = {"export_format": GLTF_FORMATS[path.suffix.lower()]}
    bpy.ops.export_scene.gltf(
        filepath=str(path),
        use_active_scene=True,
        export_def_bones=True,
        export_animation_mode="NLA_TRACKS",
        export_anim_slide_to_zero=True,
        export_morph_animation=False,
        **options,
    )

"""Mambo's Python API, which every operator calls.

`characters` is an object, a list of objects, or None for the selection. If it has no objects, a
mannequin is added. `options` are the fields of the task's options, of `DirectionOptions` and of
`KeyingOptions`. A call that raises MamboError changes nothing.

Modules that need NumPy are imported inside the functions, so that enabling the add-on is fast.
"""

import os
import sys
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy
from bpy.types import Action, Object

from .backend.constraints.options import DirectionOptions, FormationOptions
from .backend.dance.request import DanceOptions
from .backend.errors import MamboError as MamboError
from .backend.gesture.request import GestureOptions
from .backend.inference.clip_specs import IDLE_NAME, ClipList, find_idle, parse_clip_list
from .backend.inference.timeline_options import TimelineOptions
from .backend.rigging.options import KeyingOptions
from .backend.text.request import TextOptions
from .backend.training.request import TrainingOptions
from .jobs.arguments import OptionsT, check_option_names, extract_options, get_option_values
from .jobs.job import Job, Result
from .scene import cues, models, pins, records, sections, strips
from .scene.cast import split_mentions
from .scene.characters import Characters, find_armatures

if TYPE_CHECKING:
    from .jobs.sources import TakeSource
    from .jobs.take import TakeJob

FilePath = str | os.PathLike[str]

DEFAULT_BLOCK_SECONDS = 4.0


def generate_dance(
    characters: Characters = None, filepath: FilePath = "", **options: Any
) -> list[Action]:
    """Generates a dance to a file, or to `strip=`, and returns each armature's new action."""
    return _wait_for_job(start_dance(characters, filepath, **options))


def start_dance(
    characters: Characters = None, filepath: FilePath = "", **options: Any
) -> Job[list[Action]]:
    """Starts `generate_dance` and returns its job."""
    from .jobs.sources import AudioSource

    return _start_take(characters, DanceOptions, AudioSource, options | {"filepath": filepath})


def generate_text(characters: Characters = None, prompt: str = "", **options: Any) -> list[Action]:
    """Generates a prompt from the current frame on, and returns each armature's new action."""
    return _wait_for_job(start_text(characters, prompt, **options))


def start_text(
    characters: Characters = None, prompt: str = "", **options: Any
) -> Job[list[Action]]:
    """Starts `generate_text` and returns its job."""
    from .jobs.sources import PromptSource

    is_in_between = extract_options(DirectionOptions, options).splices
    options |= {"prompt": prompt.strip(), "allow_empty_prompt": is_in_between}
    return _start_take(characters, TextOptions, PromptSource, options)


def generate_gesture(
    characters: Characters = None, filepath: FilePath = "", **options: Any
) -> list[Action]:
    """Generates gestures for a file, or for `strip=`, and returns each armature's new action."""
    return _wait_for_job(start_gesture(characters, filepath, **options))


def start_gesture(
    characters: Characters = None, filepath: FilePath = "", **options: Any
) -> Job[list[Action]]:
    """Starts `generate_gesture` and returns its job."""
    from .jobs.sources import SpeechSource

    return _start_take(characters, GestureOptions, SpeechSource, options | {"filepath": filepath})


def generate_timeline(characters: Characters = None, **options: Any) -> list[Action]:
    """Generates the blocks that the scene's markers and strips define, as one action each."""
    return _wait_for_job(start_timeline(characters, **options))


def start_timeline(characters: Characters = None, **options: Any) -> Job[list[Action]]:
    """Starts `generate_timeline` and returns its job."""
    from .jobs.timeline_source import TimelineSource

    if characters is None and (cast := cues.list_cast(bpy.context.scene)):
        with suppress(MamboError):  # a selected prop does not matter, once the cast is named
            cast += [armature.name for armature in find_armatures(None)]
        characters = [bpy.context.scene.objects[name] for name in cast]
    return _start_take(characters, TimelineOptions, TimelineSource, options)


def add_prompt(prompt: str, seconds: float = 0.0, seed: int = 0) -> None:
    """Adds a prompt block at the current frame, and moves the playhead to its end."""
    TextOptions(
        prompt=split_mentions(bpy.context.scene, prompt).text, seconds=seconds, seed=seed
    )  # validates the arguments
    seconds = seconds or DEFAULT_BLOCK_SECONDS
    _advance_playhead(cues.add_prompt(bpy.context.scene, prompt, seconds, seed))


def add_sound(filepath: FilePath, name: str) -> None:
    """Adds a strip called `name` at the current frame, and moves the playhead to its end."""
    scene, path = bpy.context.scene, strips.resolve_path(os.fspath(filepath))
    _advance_playhead(
        strips.add_sound(scene, path, scene.frame_current, cues.prepare_strip_name(scene, name))
    )


def _advance_playhead(end_frame: int) -> None:
    scene = bpy.context.scene
    frame_count = end_frame - scene.frame_current
    strips.extend_frame_range(scene, scene.frame_current, frame_count, has_sound=False)
    scene.frame_set(end_frame)


def add_style(style: str) -> None:
    """Marks a change of dance style at the current frame."""
    cues.add_style(bpy.context.scene, style)


def add_hold(seconds: float = 0.0) -> None:
    """Marks a freeze of `seconds` at the current frame, or a hit if `seconds` is 0."""
    cues.add_hold(bpy.context.scene, seconds)


def add_pin(
    character: Object,
    part: str,
    target: Object | str | None,
    start_frame: int,
    end_frame: int | None = None,
    *,
    prop: str = "none",
) -> Any:
    """Stores a pin with the character, and returns it. Later takes over its frames obey it."""
    from .scene.pin_creation import create_pin

    return create_pin(_find_one_armature(character), part, target, start_frame, end_frame, prop)


def list_pins(character: Object) -> list[Any]:
    """The character's pins, whose properties can be edited."""
    return pins.list_pins(_find_one_armature(character))


def remove_pin(character: Object, index: int) -> None:
    """Removes the pin at this index of `list_pins`, with its empty and its prop's constraint."""
    armature = _find_one_armature(character)
    if index not in range(count := len(armature.mambo_pins)):
        raise MamboError(f"{armature.name} has {count} pins, so none has the index {index!r}.")
    pins.remove_pin(armature, index)


def _find_one_armature(character: Object | None) -> Any:
    armatures = find_armatures(character)
    if len(armatures) != 1:
        raise MamboError(f"This needs one character, and there are {len(armatures)}.")
    return armatures[0]


def name_strips(name: str, strip: str = "") -> None:
    """Renames `strip`, or else the selected strips, to a cue such as `say: anger`."""
    scene = bpy.context.scene
    strips.rename_strips(scene, strip, cues.prepare_strip_name(scene, name, is_shared=not strip))


def generate_clip_set(
    character: Object | None = None, clips: ClipList | None = None, **options: Any
) -> list[Action]:
    """Generates loops and one-shots for a game, and returns each one's action.

    `clips` is "locomotion" or "combat", or maps names to prompts or to the fields of `ClipSpec`.
    They join the character's stored list, and None generates that list. `options` are `seed`,
    `model` and those of `KeyingOptions`, with `travel` defaulting to "root".
    """
    return _wait_for_job(start_clip_set(character, clips, **options))


def start_clip_set(
    character: Object | None = None,
    clips: ClipList | None = None,
    *,
    seed: int = 0,
    model: FilePath = "",
    **keying: Any,
) -> Job[list[Action]]:
    """Starts `generate_clip_set` and returns its job."""
    from .jobs.clip_set import ClipSetJob
    from .scene.clip_sets import read_specs

    check_option_names(keying, KeyingOptions)
    is_mannequin = clips is not None and character is None and not find_armatures(None)
    armature = None if is_mannequin else _find_one_armature(character)
    stored = read_specs(armature) if armature and (clips is None or armature.mambo_clips) else []
    specs = stored if clips is None else parse_clip_list(clips, seed)
    keying.setdefault("travel", "root")
    options = KeyingOptions(**keying)
    return ClipSetJob(armature, specs, find_idle(specs + stored), os.fspath(model), options)


def start_clip_reroll(character: Object, name: str, **options: Any) -> Job[list[Action]]:
    """Starts generating one stored clip with its next seed. A new idle remakes the whole set."""
    from .scene.clip_sets import read_specs

    row = _find_clip(character, name)
    clips = {spec.name: asdict(spec) for spec in read_specs(row.id_data)}
    for fields in clips.values():
        fields["seed"] += fields.pop("name") == name
    is_idle = name.casefold() == IDLE_NAME
    return start_clip_set(character, clips if is_idle else {name: clips[name]}, **options)


def add_clips(character: Object, clips: ClipList) -> None:
    """Adds `clips` to the character's list, without generating them. Existing names are kept."""
    from .scene.clip_sets import store_spec

    armature = _find_one_armature(character)
    names = {row.name.casefold() for row in armature.mambo_clips}
    for spec in parse_clip_list(clips):
        if spec.name.casefold() not in names:
            store_spec(armature, spec)


def list_clips(character: Object) -> list[Any]:
    """The character's clips. Each has the fields of `ClipSpec`, `action` and `keep`."""
    return list(_find_one_armature(character).mambo_clips)


def show_clip(character: Object, name: str) -> None:
    """Activates a clip's action, and sets the preview range to it."""
    from .scene.clip_sets import play_action

    if not (row := _find_clip(character, name)).action:
        raise MamboError(f"The clip {name} has not been generated.")
    play_action(row.id_data, row.action)


def remove_clip(character: Object, name: str) -> None:
    """Removes a clip from the list, with its action unless that was edited or is in use."""
    from .scene.clip_sets import remove_action

    remove_action(row := _find_clip(character, name))
    row.id_data.mambo_clips.remove(row.id_data.mambo_clips.find(name))


def _find_clip(character: Object, name: str) -> Any:
    armature = _find_one_armature(character)
    if name not in armature.mambo_clips:
        raise MamboError(f"{armature.name} has no clip named {name!r}.")
    return armature.mambo_clips[name]


def export_clip_set(character: Object, filepath: FilePath, *, overwrite: bool = False) -> list[str]:
    """Writes the character and its kept clips as a .glb, .gltf or .fbx, and returns their names."""
    from .scene.clip_export import export_clips

    path = strips.resolve_path(os.fspath(filepath))
    return export_clips(_find_one_armature(character), path, overwrite=overwrite)


def take_inputs(action: Action) -> dict[str, Any]:
    """The keyword arguments that generated a take."""
    return records.read_take_record(action).inputs


def reproduce(character: Object) -> list[Action]:
    """Generates the character's active take again from its record."""
    start_functions: dict[str, Callable[..., Job[list[Action]]]] = {
        "dance": start_dance,
        "text": start_text,
        "gesture": start_gesture,
        "timeline": start_timeline,
        "clip": start_clip_set,
    }
    record = records.read_active_record(character)
    if record.task not in start_functions:
        raise MamboError(f"The take has the unknown task {record.task!r}. Update Mambo to use it.")
    inputs = dict(record.inputs)
    if inputs.get("filepath"):
        inputs["filepath"] = strips.find_moved_file(bpy.context.scene, inputs["filepath"])
    with records.restore_take_context(character, record):
        actions = _wait_for_job(start_functions[record.task](character, **inputs))
    if records.read_take_record(actions[0]).model_digests != record.model_digests:
        warnings.warn("The original take was generated by a different model file.", stacklevel=2)
    return actions


def flip_take(character: Object, step: int = 1) -> int:
    """Activates another take of the same batch, and returns its number."""
    from .scene.batches import switch_take

    return switch_take(character, step)


def keep_take(character: Object) -> None:
    """Deletes the other takes of the active take's batch, unless the user has touched them."""
    from .scene.batches import delete_sibling_takes

    delete_sibling_takes(character)


def mark_beats(character: Object) -> None:
    """Adds a marker at each beat of the character's active dance."""
    if not (beats := records.read_active_record(character).beats):
        raise MamboError("The character's active take is not a dance.")
    cues.mark_beats(bpy.context.scene, beats)


def mark_sections(character: Object) -> None:
    """Adds a marker at each section of the character's active dance, unless it has some."""
    record = _read_dance_record(character)
    sections.mark_sections(bpy.context.scene, record.sections, record.beats[-1][0])


def reroll_section(character: Object, style: str = "") -> list[Action]:
    """Gives the section at the current frame, and its repeats, other moves or another `style`."""
    record = _read_dance_record(character)
    with sections.edit_section(bpy.context.scene, record.sections, record.beats[-1][0], style):
        return reproduce(character)


def _read_dance_record(character: Object) -> records.TakeRecord:
    record = records.read_active_record(character)
    if not (record.sections and record.beats):
        raise MamboError("The character's active take has no sections. Generate a dance first.")
    return record


def arrange_group(characters: Characters = None, formation: str = "wedge", **options: Any) -> None:
    """Moves the characters into a formation, with the first one as its lead."""
    from .scene.groups import arrange_formation

    check_option_names(options, FormationOptions)
    arrangement = FormationOptions(formation=formation, **options)
    arrange_formation(find_armatures(characters), arrangement, bpy.context.scene.frame_current)


def apply_motion(
    characters: Characters = None,
    filepath: FilePath | Object | Action = "",
    *,
    animation: str = "",
    **keying: Any,
) -> list[Action]:
    """Retargets motion from the current frame on, and returns each armature's new action.

    `filepath` is a BVH, FBX, glTF or VRMA file, an action, or an armature. `animation` names one
    of a file's animations, or an action to play on that armature instead of its active one.
    """
    from .backend.constraints.motion_constraints import MotionConstraints
    from .backend.postprocess.take import Take
    from .scene.keying import key_takes
    from .scene.motion_sources import read_source
    from .scene.takes import solve_take

    check_option_names(keying, KeyingOptions)
    if not filepath:
        raise MamboError("Choose a BVH file, or an FBX, glTF or VRMA one.")
    scene, options = bpy.context.scene, KeyingOptions(**keying)
    armatures = find_armatures(characters)
    is_data = isinstance(filepath, Object | Action)
    source: Any = filepath if is_data else strips.resolve_path(os.fspath(filepath))  # type: ignore[arg-type]
    title, poses = read_source(source, animation)
    take = Take(poses=poses, start_frame=0, first_frame=0, last_frame=len(poses.pelvis) - 1)
    batches = [
        [solve_take(armature, take, scene.frame_current, options, MotionConstraints())]
        for armature in armatures or [add_mannequin()]
    ]
    with key_takes(batches, [[title]] * len(batches)) as written:
        strips.extend_frame_range(scene, scene.frame_current, len(poses.pelvis), has_sound=False)
    return [character_takes[0][0].action for character_takes in written]


def list_animations(filepath: FilePath) -> list[str]:
    """The names of a glTF file's animations. It is empty for other formats."""
    from .backend.motion import motion_files

    return list(
        filter(None, motion_files.list_animations(strips.resolve_path(os.fspath(filepath))))
    )


def train(task: str = "dance", name: str = "", folder: FilePath = "", **options: Any) -> Path:
    """Fine-tunes a model on a style, a caption or a speaker, and returns the new file."""
    return _wait_for_job(start_training(task, name, folder, **options))


def start_training(
    task: str = "dance",
    name: str = "",
    folder: FilePath = "",
    *,
    character: Object | None = None,
    actions: Sequence[Action | tuple[Action, FilePath]] = (),
    **options: Any,
) -> Job[Path]:
    """Starts `train` and returns its job. Without `folder`, `actions` play on `character`."""
    from .jobs.training import TrainingJob

    options |= {"task": task, "name": name, "folder": folder}
    check_option_names(options, TrainingOptions)
    training = extract_options(TrainingOptions, options)
    clips = [
        (clip, "") if isinstance(clip, Action) else (clip[0], os.fspath(clip[1]))
        for clip in actions
    ]
    start_model = models.find_model(task, training.model, name)
    return TrainingJob(training, start_model, training.folder, character, clips)


def add_mannequin() -> Object:
    """Adds a skinned character at the 3D cursor, selects it, and returns its armature."""
    from .scene import mannequin

    return mannequin.add_mannequin()


def styles(model: FilePath = "") -> list[str]:
    """The dance styles of `model`, or else of the shipped and the fine-tuned models."""
    return models.list_styles("dance", os.fspath(model))


def speakers(model: FilePath = "") -> list[str]:
    """The gesture speakers of `model`, or else of the shipped and the fine-tuned models."""
    return models.list_styles("gesture", os.fspath(model))


def list_known_actions(model: FilePath = "") -> list[str]:
    """The names of the actions that a text model knows. Each is also a prompt."""
    return models.list_action_names(os.fspath(model))


def bone_map(armature: Object) -> dict[str, str]:
    """The bone name for each role, such as `hips` or `left_index_2`."""
    from .scene.bone_map import find_bone_map

    return find_bone_map(armature)


def show_bone_map(armature: Object, forget_corrections: bool = False) -> None:
    """Fills in the Bone Map panel."""
    from .scene.bone_map import populate_bone_map

    populate_bone_map(armature, forget_corrections)


def correct_bone(armature: Object, role: str, bone: str) -> None:
    """Maps `role` to `bone`, and stores that with the armature. An empty `bone` unmaps it."""
    from .scene.bone_map import set_bone_correction

    set_bone_correction(armature, role, bone)


def face_map(armature: Object) -> dict[str, str]:
    """The shape key or bone for each role, such as `jawOpen`, `viseme_aa` or `jawBone`."""
    from .scene.face_map import find_face_names

    return find_face_names(armature)


def show_face_map(armature: Object, forget_corrections: bool = False) -> None:
    """Fills in the Face Map panel."""
    from .scene.face_map import populate_face_map

    populate_face_map(armature, forget_corrections)


def correct_face(armature: Object, role: str, target: str) -> None:
    """Maps `role` to a shape key or a bone, and stores that. An empty `target` unmaps it."""
    from .scene.face_map import set_face_correction

    set_face_correction(armature, role, target)


def list_face_targets(armature: Object, role: str) -> list[str]:
    """The names of the shape keys, or else of the bones, that `role` can be mapped to."""
    from .scene.face_map import list_targets

    return list_targets(armature, role)


def render_video(armature: Object, filepath: FilePath) -> None:
    """Renders the scene to an mp4 with sound. If it has no camera, a plain stage is added."""
    from .scene import rendering

    if not bpy.context.scene.camera:
        rendering.add_stage(armature)
    rendering.render_video(strips.resolve_path(os.fspath(filepath)))


def set_up(again: bool = False, gpu: bool = False) -> None:
    """Installs the worker's environment. An existing one is reinstalled only with `again`."""
    start_set_up(again, gpu).wait()


def start_set_up(again: bool = False, gpu: bool = False) -> Job[None]:
    """Starts `set_up` and returns its job."""
    from .jobs.set_up import SetUpJob

    return SetUpJob(again, gpu)


def is_set_up() -> bool:
    """Whether the worker has an interpreter, either installed or named by the user."""
    from .jobs.worker import is_installed
    from .scene.preferences import get_custom_python

    return bool(get_custom_python()) or is_installed()


def warm_up() -> None:
    """Starts the worker and preloads its modules, without blocking."""
    from .jobs.worker import start_worker

    with suppress(MamboError):  # the first take reports the same error
        start_worker().send("")


def stop_worker() -> None:
    """Stops the worker to free its memory. The next take starts it again."""
    if worker_module := sys.modules.get(f"{__package__}.jobs.worker"):
        worker_module.WORKER.stop()


def _start_take(
    characters: Characters,
    options_type: type[OptionsT],
    create_source: Callable[[OptionsT], "TakeSource"],
    arguments: dict[str, Any],
) -> "TakeJob":
    from .jobs.take import TakeJob

    check_option_names(arguments, options_type, DirectionOptions, KeyingOptions)
    options = extract_options(options_type, arguments)
    direction = extract_options(DirectionOptions, arguments)
    keying = extract_options(KeyingOptions, arguments)
    source = create_source(options)
    armatures = source.select_performers(find_armatures(characters))
    return TakeJob(armatures, source, get_option_values(options), direction, keying)


def _wait_for_job(job: Job[Result]) -> Result:
    result = job.wait()
    for note in job.notes:
        warnings.warn(note, stacklevel=3)
    return result

"""Renders a dance to every song in a directory, as mp4 with sound.

    blender -b [character.blend] --python-exit-code 1 -P render_songs.py -- SONGS OUTPUT [options]

With a .blend file, its selected characters and its camera are used. Otherwise the mannequin and a
default stage are added. Existing videos are skipped, so an interrupted run can be resumed. A song
that fails does not stop the others.
"""

import argparse
import importlib
import sys
from pathlib import Path
from typing import Any

import bpy

AUDIO_SUFFIXES = {".wav", ".mp3", ".ogg", ".opus", ".flac", ".m4a", ".aac", ".aif", ".aiff"}
DEFAULT_HEIGHT = 720


def parse_arguments() -> argparse.Namespace:
    """Parses the arguments after `--`."""
    parser = argparse.ArgumentParser("render_songs.py", description=__doc__.splitlines()[0])
    parser.add_argument("songs", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--style", default="")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--height", type=int, help="in pixels. Default: the .blend's, or 720")
    parser.add_argument("--blend", action="store_true", help="also save a .blend for each song")
    options = parser.parse_args(sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else [])
    if not options.songs.is_dir():
        parser.error(f"{options.songs} is not a directory")
    return options


def render_song(
    api: Any, song_path: Path, video_path: Path, blend_path: str, options: argparse.Namespace
) -> None:
    """Renders one song in a fresh copy of `blend_path`, or in an empty scene if that is empty."""
    if blend_path:
        bpy.ops.wm.open_mainfile(filepath=blend_path)
    else:
        bpy.ops.wm.read_homefile(use_empty=True)
    scene: Any = bpy.context.scene
    scene.frame_current = scene.frame_end = scene.frame_start
    if height := options.height or (None if blend_path else DEFAULT_HEIGHT):
        # H.264 needs even dimensions.
        render = scene.render
        render.resolution_x = 2 * round(height * render.resolution_x / render.resolution_y / 2)
        render.resolution_y, render.resolution_percentage = height + height % 2, 100
    action = api.generate_dance(None, song_path, style=options.style, seed=options.seed)[0]
    armature = next(
        obj for obj in scene.objects if obj.animation_data and obj.animation_data.action == action
    )
    api.render_video(armature, video_path)
    if options.blend and not video_path.with_suffix(".blend").exists():
        bpy.ops.wm.save_as_mainfile(filepath=str(video_path.with_suffix(".blend")), copy=True)


def main() -> None:
    """Renders every song, and raises RuntimeError at the end if any has failed."""
    options, blend_path = parse_arguments(), bpy.data.filepath
    module_names = [
        addon.module for addon in bpy.context.preferences.addons if addon.module.endswith(".mambo")
    ]
    if not module_names:
        raise RuntimeError("Mambo is not installed and enabled in this Blender.")
    api = importlib.import_module(module_names[0] + ".api")
    api.set_up()
    songs = sorted(
        path for path in options.songs.absolute().iterdir() if path.suffix.lower() in AUDIO_SUFFIXES
    )
    songs = [song_path for song_path in songs if not song_path.name.startswith(".")]
    if not songs:
        raise RuntimeError(f"There are no songs in {options.songs}.")
    options.output.mkdir(parents=True, exist_ok=True)
    stems, failed_names = [song_path.stem.casefold() for song_path in songs], []
    for song_path in songs:
        name = song_path.stem if stems.count(song_path.stem.casefold()) == 1 else song_path.name
        video_path = options.output.absolute() / f"{name}.mp4"
        try:
            if not video_path.exists():
                render_song(api, song_path, video_path, blend_path, options)
            print(f"Done: {video_path}")
        except api.MamboError as error:
            print(f"Failed: {error}", file=sys.stderr)
            failed_names.append(song_path.name)
    if failed_names:
        raise RuntimeError(f"No video for {', '.join(failed_names)}.")


if __name__ == "__main__":
    main()

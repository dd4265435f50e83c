"""Two mannequins in conversation, as Blender plays it: blinks, gaze and the listener."""

import itertools
import math
import time

from blender_takes import create_parser, parse_path  # isort: skip
from support import faces, played  # isort: skip
from support.blender import api, create_scene, exit_blender, get_action_frames  # isort: skip

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from tables import format_median_and_worst, print_header, print_row

from mambo.backend.gesture.request import EMOTIONS
from mambo.backend.metrics.motion import FPS, WRISTS

ON_TARGET_DEGREES = 7
STILL_METRES = 0.01  # no joint moves further than this
PAUSE_FRAMES = 10
LOWER_IS_BETTER = ("Longest stillness of a listener, s", "Seconds to generate a minute")


def measure_longest_stillness(joints: np.ndarray) -> float:
    for frame_count in range(2, len(joints)):
        ranges = np.ptp(sliding_window_view(joints, frame_count, axis=0), axis=-1)
        if np.linalg.norm(ranges, axis=-1).max(1).min() > STILL_METRES:
            break
    return frame_count / FPS


def measure_scene(paths: list, seed: int, scores: dict[str, list[float]]) -> None:
    scene, rng = create_scene(), np.random.default_rng(seed)
    rigs, lines = [api.add_mannequin(), api.add_mannequin()], []
    for rig, side in zip(rigs, (-1, 1), strict=True):
        rig.location = side * rng.uniform(0.5, 1.2), rng.uniform(-0.4, 0.4), 0
        rig.rotation_euler.z = -side * math.radians(rng.uniform(0, 90))
    for index, path in enumerate(paths):
        start, emotion = scene.frame_current, EMOTIONS[(seed * len(paths) + index) % len(EMOTIONS)]
        api.add_sound(path, f"say: {emotion} @{rigs[index % 2].name}")
        lines.append(range(start, scene.frame_current))
        scene.frame_current += PAUSE_FRAMES
    start_time = time.perf_counter()
    api.generate_timeline(rigs, seed=seed)
    minutes = len(get_action_frames(rigs[0])) / FPS / 60
    rows = [("Seconds to generate a minute", (time.perf_counter() - start_time) / minutes)]
    for rig in rigs:
        closures = faces.evaluate_shapes(faces.get_key(rig), get_action_frames(rig))["eyeBlinkLeft"]
        rows.append(("Blinks a minute", faces.count_blinks(closures) / minutes))
    for mesh in [rig.children[0] for rig in rigs]:
        mesh.hide_viewport = True  # only bones are measured from here on
    for frames, (speaker, listener) in zip(lines, itertools.cycle([rigs, rigs[::-1]])):
        spoken, heard = (played.evaluate_joint_track(rig, frames) for rig in (speaker, listener))
        for name, pair in (("Listener", (listener, speaker)), ("Speaker", (speaker, listener))):
            errors = faces.measure_gaze_errors(*pair, frames[::3])
            rows.append(
                (f"{name}'s eyes on the other, %", 100 * np.mean(errors < ON_TARGET_DEGREES))
            )
        ratio = spoken.speeds[:, WRISTS].mean() / heard.speeds[:, WRISTS].mean()
        rows.append(("Speaker's wrist speed over the listener's", ratio))
        rows.append(("Longest stillness of a listener, s", measure_longest_stillness(heard.joints)))
    for name, value in rows:
        scores.setdefault(name, []).append(value)


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("recordings", type=parse_path, nargs="+", help="the lines of each scene")
    arguments = parser.parse_args()
    scores: dict[str, list[float]] = {}
    for seed in range(1 if arguments.quick else 4):
        measure_scene(arguments.recordings, seed, scores)
    print_header("", "Median (worst)")
    for name, values in scores.items():
        print_row(name, format_median_and_worst(values, name not in LOWER_IS_BETTER))


if __name__ == "__main__":
    main()
    exit_blender(0)

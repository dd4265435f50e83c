"""Pins, waypoints, seats, ground and gaze in seeded random layouts, as Blender plays them.

Every third layout is on Rigify's deforming bones, and the others are on the mannequin.
"""

import time
import warnings
from collections.abc import Callable
from functools import partial

from blender_takes import create_parser, write_audio  # isort: skip
from support import armatures, sets, speech  # isort: skip
import bpy
import numpy as np
from numpy.random import Generator
from tables import print_header, print_summary_row

from mambo.backend.audio.synthesis import compute_beat_times, synthesize_tune

from support.blender import api, create_scene, exit_blender  # isort: skip
from support.directed import compute_acceleration_ratio  # isort: skip

COLUMNS = ("Error, cm", "Inside, cm", "Floating, cm", "Skate, cm/s", "Acceleration", "Seconds")
LIMB_HEIGHTS = {"hand": (0.15, 1.75), "foot": (0.1, 0.5)}
SONG_PATH = write_audio(synthesize_tune(compute_beat_times([(112, 14)])), "song")
SPEECH_PATH = write_audio(speech.synthesize_speech(speech.SENTENCE * 3), "speech")


class Layout:
    """One scene. A case adds objects and pins, calls `generate`, and sets `error` in metres."""

    def __init__(self, seed: int, task: str) -> None:
        create_scene()
        self.rng: Generator = np.random.default_rng(seed)
        self.seed, self.task, self.error, self.ground = seed, task, np.nan, None
        self.rig, self.names = (
            armatures.create_rigify_rig()
            if seed % 3 == 2
            else (armatures.create_bare_mannequin(), {})
        )
        self.event_frames: list[int] = []

    def sample_position(self, min_distance: float, max_distance: float) -> tuple[float, float]:
        distance, angle = self.rng.uniform([min_distance, 0], [max_distance, 2 * np.pi])
        return distance * np.cos(angle), distance * np.sin(angle)

    def add_pin(
        self, part: str, target: bpy.types.Object, first_frame: int, last_frame: int
    ) -> None:
        api.add_pin(self.rig, part, target, first_frame, last_frame)
        self.event_frames += [first_frame, last_frame]

    def generate(self, prompt: str, **options: object) -> sets.Performance:
        options["seed"] = self.seed
        start_time = time.perf_counter()
        if self.task == "text":
            api.generate_text(self.rig, prompt, **options)
        elif self.task == "timeline":
            api.generate_timeline(self.rig, **options)
        elif self.task == "dance":
            options.pop("seconds", None)
            api.generate_dance(
                self.rig, SONG_PATH, style=str(self.rng.choice(api.styles())), **options
            )
        else:
            options.pop("seconds", None)
            api.generate_gesture(self.rig, SPEECH_PATH, **options)
        self.seconds = time.perf_counter() - start_time
        self.take = sets.Performance(self.rig, self.names)
        return self.take

    def compute_scores(self) -> dict[str, float]:
        take, acceleration = self.take, np.nan
        if self.ground and not self.event_frames:  # every step counts
            acceleration = compute_acceleration_ratio(take.joints, np.arange(len(take.frames)))
        if self.event_frames:
            acceleration = compute_acceleration_ratio(
                take.joints, np.array(self.event_frames) - take.frames[0]
            )
        depth = max(-take.measure_sole_heights(self.ground).min(), 0)
        floating = (
            take.measure_floating(self.ground) if self.ground and self.task == "text" else np.nan
        )
        values = 100 * self.error, 100 * depth, 100 * floating, take.measure_skate(self.ground)
        return dict(zip(COLUMNS, (*values, acceleration, self.seconds), strict=True))


def pin_limb(limb: str, layout: Layout) -> None:
    rng = layout.rng
    part = f"{rng.choice(['left', 'right'])}_{limb}"
    target = sets.add_object(
        "Target", None, (*layout.sample_position(0.3, 3), rng.uniform(*LIMB_HEIGHTS[limb]))
    )
    first_frame = int(rng.integers(150, 180))
    last_frame = first_frame + int(rng.choice([0, 15, 45]))
    layout.add_pin(part, target, first_frame, last_frame)
    take = layout.generate(
        str(rng.choice(["stands", "walks", "walks, then reaches out"])), seconds=9
    )
    positions = take.get_positions(part)[take.get_indices(first_frame, last_frame)]
    layout.error = np.linalg.norm(positions - target.location, axis=1).max()


def pin_hand_to_moving_object(layout: Layout) -> None:
    start = np.array([*layout.sample_position(1, 2), layout.rng.uniform(0.9, 1.3)])
    end = start + np.array([*layout.sample_position(0.2, 3), 0])
    target = sets.add_object("Target")
    for frame, location in ((130, start), (250, end)):
        target.location = location
        target.keyframe_insert("location", frame=frame)
    layout.add_pin("right_hand", target, 130, 250)
    take = layout.generate("walks", seconds=10)
    curves = target.animation_data.action.fcurves
    expected = [[curve.evaluate(frame) for curve in curves] for frame in range(130, 251)]
    positions = take.get_positions("right_hand")[take.get_indices(130, 250)]
    layout.error = np.linalg.norm(positions - expected, axis=1).max()


def pass_waypoints(layout: Layout) -> None:
    top_speed = 0.7 if layout.task == "dance" else 1.4
    position, angle, frame, points = np.zeros(2), -np.pi / 2, 1, {}
    for _ in range(3):
        seconds, angle = layout.rng.uniform(2.2, 3.2), angle + layout.rng.uniform(-1.5, 1.5)
        distance = layout.rng.uniform(0.4, top_speed) * seconds
        position, frame = (
            position + distance * np.array([np.cos(angle), np.sin(angle)]),
            frame + round(30 * seconds),
        )
        layout.add_pin("position", sets.add_object("Waypoint", None, (*position, 0)), frame, frame)
        points[frame] = position
    take = layout.generate("walks", seconds=11)
    layout.error = max(
        np.linalg.norm(take.hips[frame - 1, :2] - point) for frame, point in points.items()
    )


def add_random_chair(layout: Layout) -> tuple[bpy.types.Object, tuple[float, float, float]]:
    height, position = layout.rng.uniform(0.35, 0.65), layout.sample_position(1, 3)
    return sets.add_chair(position, layout.rng.uniform(0, 2 * np.pi), height), (*position, height)


def sit_on_seat(layout: Layout) -> None:
    chair, point = add_random_chair(layout)
    layout.add_pin("seat", sets.add_object("Seat", None, point, chair.rotation_euler.z), 230, 300)
    take = layout.generate("walks, sits down, waves, then stands up", seconds=13)
    layout.error = take.measure_seat_errors(point, 230, 300).max()


def sit_by_name(layout: Layout) -> None:
    _, point = add_random_chair(layout)
    if layout.task == "timeline":
        api.add_prompt("walks to the Chair and sits on it", 9)
        api.add_prompt("claps", 3)
        api.add_sound(SPEECH_PATH, "say:")
        layout.event_frames += [cut + offset for cut in (271, 361) for offset in (-19, 18)]
    take = layout.generate("walks to the Chair and sits on it")
    frame = api.list_pins(layout.rig)[0].start_frame
    layout.event_frames.append(frame)
    layout.error = take.measure_seat_errors(point, frame, take.frames[-1]).max()


def carry_by_name(layout: Layout) -> None:
    rng, position = layout.rng, np.array(layout.sample_position(1.5, 3))
    sets.add_table(position, height := rng.uniform(0.5, 1))
    cup = sets.add_cup((*(position + rng.uniform(-0.25, 0.25, 2)), height))
    sets.add_table(
        -position + rng.uniform(-0.5, 0.5, 2), height := rng.uniform(0.5, 1), name="Shelf"
    )
    take = layout.generate("picks up the Cup and puts it on the Shelf")
    layout.event_frames += [pin.start_frame for pin in api.list_pins(layout.rig)]
    bpy.context.scene.frame_set(take.frames[-1])
    layout.error = abs(cup.matrix_world.translation.z - height)


def climb_stairs(layout: Layout, *, descends: bool = False) -> None:
    rise, depth, distance, angle = layout.rng.uniform([0.1, 0.26, 0.6, -0.2], [0.2, 0.34, 1.6, 0.2])
    layout.ground = sets.add_stairs((0, -distance), rise, depth, angle=angle)
    if descends:
        layout.rig.location = layout.ground.matrix_world @ sets.Vector(
            (0, -5 * depth - distance, 5 * rise)
        )
        layout.rig.rotation_euler.z = np.pi
    elif layout.task != "text":
        top = layout.ground.matrix_world @ sets.Vector((0, -5 * depth - 1, 5 * rise))
        layout.add_pin("position", sets.add_object("Top", None, top), 300, 300)
    layout.generate("walks forward", seconds=7, ground="Stairs")


def walk_on_slope(layout: Layout) -> None:
    degrees = layout.rng.uniform(10, 20) * layout.rng.choice([-1, 1])
    layout.ground = sets.add_slope(degrees, layout.rng.uniform(-0.7, 0.7))
    layout.generate("walks forward", seconds=6, ground="Terrain")


def walk_on_bumps(layout: Layout) -> None:
    layout.ground = sets.add_bumps(layout.seed)
    layout.generate(
        str(layout.rng.choice(["walks forward", "jogs", "sneaks"])), seconds=3.5, ground="Terrain"
    )


CASES: dict[str, tuple[Callable[[Layout], None], tuple[str, ...]]] = {
    "Hand": (partial(pin_limb, "hand"), ("text", "dance", "speech")),
    "Foot": (partial(pin_limb, "foot"), ("text",)),
    "Hand on a moving object": (pin_hand_to_moving_object, ("text",)),
    "Waypoints": (pass_waypoints, ("text", "dance", "speech")),
    "Seat": (sit_on_seat, ("text", "dance", "speech")),
    "Named chair": (sit_by_name, ("text", "timeline")),
    "Named prop": (carry_by_name, ("text",)),
    "Up stairs": (climb_stairs, ("text", "dance", "speech")),
    "Down stairs": (partial(climb_stairs, descends=True), ("text",)),
    "Slope": (walk_on_slope, ("text",)),
    "Uneven ground": (walk_on_bumps, ("text",)),
}


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("filters", nargs="*", help="only the cases whose name contains one of them")
    parser.add_argument(
        "--seeds", type=int, nargs=2, default=[200, 209], help="the first, and the end"
    )
    arguments = parser.parse_args()
    seeds = range(*arguments.seeds)[: 1 if arguments.quick else None]
    print_header("Median (worst)", *COLUMNS)
    for name, (run_case, tasks) in CASES.items():
        for task in tasks:
            title = f"{name}, {task}"
            if arguments.filters and not any(
                word.lower() in title.lower() for word in arguments.filters
            ):
                continue
            rows = []
            for seed in seeds:
                layout = Layout(seed, task)
                try:
                    run_case(layout)
                    rows.append(layout.compute_scores())
                except api.MamboError as error:
                    warnings.warn(f"{title}, seed {seed} was refused: {error}", stacklevel=1)
            print_summary_row(title, rows)


if __name__ == "__main__":
    main()
    exit_blender(0)

"""Time and memory of takes, beside plain PyTorch scans in the same run. Linux only."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from blender_takes import create_mannequin_scene, create_parser, write_audio  # isort: skip
from support import armatures, speech  # isort: skip
import bpy
import numpy as np
from tables import format_median_and_worst, print_header, print_row

from mambo.backend.audio.synthesis import SAMPLE_RATE, compute_beat_times, synthesize_tune
from support.blender import (
    ADD_ON_MODULE,
    ROOT,
    TEMPORARY_DIRECTORY,
    api,
    create_scene,
    exit_blender,
)  # isort: skip

BACKEND_PYTHON = os.environ["MAMBO_PYTHON"]
PAPER_SCAN_COUNT = 150 * 17 * 2  # sampling steps, layers and directions
QUICK_SECONDS = 4  # the length of every input of a smoke test
# Prints the median seconds of the reference scan, which is the unit R, and of Mambo's.
SCAN_SCRIPT = """
import statistics, timeit, torch
from support import source
from mambo.backend.ssm.reference import reference_scan
from mambo.backend.ssm.scan import selective_scan
u, delta = torch.randn(2, 1, 5400, 512).mT
B, C = torch.randn(2, 1, 5400, 16).mT
inputs = u, delta, -torch.rand(512, 16), B, C, torch.ones(512), torch.zeros(512)
for scan in reference_scan, selective_scan:
    print(statistics.median(timeit.repeat(lambda: scan(*inputs), number=1, repeat=9)))
"""
MAIN_SCRIPT = "from support import source; from mambo.backend.cli.main import main; main()"
PROMPTS = [
    f"a person {action}{ending}"
    for action in ("walks in a circle", "jumps", "kicks with the left leg")
    for ending in ("", ", then sits down", " and looks around")
]


def time_call(function: Callable[..., object], *arguments: Any, **options: Any) -> float:
    start_time = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - start_time


def time_in_new_scene(generate: Callable[..., object], **options: Any) -> float:
    create_mannequin_scene()
    return time_call(generate, **options)


def time_dance(path: str, **options: Any) -> float:
    return time_in_new_scene(bpy.ops.mambo.generate_dance, filepath=path, **options)


def time_text(prompt: str, seconds: float = 6, **options: Any) -> float:
    return time_in_new_scene(bpy.ops.mambo.generate_text, prompt=prompt, seconds=seconds, **options)


def time_gesture(path: str, **options: Any) -> float:
    return time_in_new_scene(bpy.ops.mambo.generate_gesture, filepath=path, **options)


def time_script(python: str, script: str, *arguments: str | Path) -> float:
    return time_call(subprocess.check_output, [python, "-c", script, *arguments])


def time_command(*arguments: str) -> float:
    """The second of two runs of `mambo`, so that the disk cache is warm."""
    command = [MAIN_SCRIPT, *arguments, "-o", TEMPORARY_DIRECTORY / "take.bvh", "--force"]
    time_script(BACKEND_PYTHON, *command)
    return time_script(BACKEND_PYTHON, *command)


def time_longest_stall(path: str, create_rig: Callable[[], bpy.types.Object]) -> float:
    """The longest that a dance started from the interface blocks Blender."""
    create_scene()
    rig = create_rig()
    start_time = time.perf_counter()
    job = api.start_dance(rig, path)
    start_seconds = time.perf_counter() - start_time
    while not job.poll():
        time.sleep(0.05)
    return max(start_seconds, time_call(job.finish))


def read_worker_gigabytes(field: str) -> float:
    """`field` is of /proc/PID/status. The worker is this process's only child."""
    (pid,) = Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.search(rf"{field}:\s+(\d+)", status)[1]) * 1024 / 1e9


@dataclass(frozen=True, kw_only=True)
class SpeedBenchmark:
    unit_seconds: float  # R
    is_quick: bool

    def write_song(self, seconds: int, bpm: int) -> str:
        beats = compute_beat_times([(bpm, self._limit_seconds(seconds))])
        return str(write_audio(synthesize_tune(beats), f"song {seconds} {bpm}"))

    def write_speech(self, seconds: int, first_line: int) -> str:
        length = self._limit_seconds(seconds)
        lines = (ROOT / "tools" / "lines.txt").read_text("utf-8").splitlines()
        text = " ".join(lines[(first_line + index) % len(lines)] for index in range(length // 2))
        samples = speech.synthesize_speech(text)[: length * SAMPLE_RATE]
        return str(write_audio(samples, f"speech {seconds} {first_line}"))

    def report(self, name: str, timings: Iterable[float], has_worker: bool = True) -> float:
        """Prints a row, and returns the median. `timings` is consumed lazily."""
        seconds = np.array([next(iter(timings))] if self.is_quick else list(timings))
        peak_memory = read_worker_gigabytes("VmHWM") if has_worker else ""
        relative = format_median_and_worst(seconds / self.unit_seconds)
        print_row(name, format_median_and_worst(seconds), relative, peak_memory)
        return float(np.median(seconds))

    def run_dances(self) -> float:
        """Returns the seconds for 3 minutes."""
        self.report("Dance, 10 s, first click", [time_dance(self.write_song(10, 111))])
        self.report("Dance, 10 s", (time_dance(self.write_song(10, b)) for b in (100, 120, 140)))
        timings = (time_dance(self.write_song(180, bpm)) for bpm in range(100, 141, 10))
        three_minute_seconds = self.report("Dance, 3 min", timings)
        path = self.write_song(180, 121)
        api_seconds = time_in_new_scene(api.generate_dance, filepath=path)
        self.report("Dance, 3 min, through `api`", [api_seconds])
        self.report("Dance, 3 min, another seed", [time_dance(path, seed=1)])
        self.report("Dance, 30 min", [time_dance(self.write_song(1800, 120))])
        for seconds in (10, 180):
            timing = time_command("dance", self.write_song(seconds, 119))
            self.report(f"`mambo dance`, {seconds} s", [timing], has_worker=False)
        return three_minute_seconds

    def run_prompts(self) -> None:
        api.stop_worker()
        self.report("Prompt, 6 s, first click", [time_text("a person waves")])
        self.report("Prompt, 6 s", map(time_text, PROMPTS))
        timings = (
            time_in_new_scene(api.generate_text, prompt=prompt, seconds=6) for prompt in PROMPTS
        )
        self.report("Prompt, 6 s, through `api`", timings)
        timings = (time_text(text, seconds=2, loop=True) for text in ("walks", "runs", "waves"))
        self.report("Prompt, a 2 s loop", timings)
        prompt = "a person walks, then jogs in a circle"
        self.report("Prompt, 5 min", [time_text(prompt, seconds=self._limit_seconds(300))])
        self.report(
            "`mambo text`, 6 s", [time_command("text", PROMPTS[0], "--seconds=6")], has_worker=False
        )

    def run_speech(self) -> None:
        api.stop_worker()
        self.report("Speech, 10 s, first click", [time_gesture(self.write_speech(10, 0))])
        paths = [self.write_speech(10, line) for line in (5, 10, 15)]
        self.report("Speech, 10 s", map(time_gesture, paths))
        paths = [self.write_speech(60, line) for line in (0, 20, 40)]
        self.report("Speech, 1 min", map(time_gesture, paths))
        self.report("Speech, 1 min, another emotion", [time_gesture(paths[-1], emotion="anger")])
        self.report("Speech, 5 min", [time_gesture(self.write_speech(300, 0))])
        timing = time_command("gesture", paths[-1])
        self.report("`mambo gesture`, 1 min", [timing], has_worker=False)

    def run_directing(self) -> None:
        path = self.write_song(180, 122)
        time_dance(path)
        ranges = [(30, 90)] if self.is_quick else [(900 * i, 900 * i + 240) for i in (1, 2, 3)]
        timings = (
            time_call(api.generate_dance, None, path, seed=seed, redo=frame_range)
            for seed, frame_range in enumerate(ranges, 1)
        )
        self.report("Redo 8 s of 3 min", timings)

        create_mannequin_scene()
        api.add_prompt("walks in", 4)
        api.add_sound(self.write_speech(10, 30), "say:")
        api.add_sound(self.write_song(60, 123), "dance: pop")
        api.add_prompt("bows", 4)
        self.report("Timeline, 78 s", [time_call(bpy.ops.mambo.generate_timeline)])
        bpy.context.scene.timeline_markers["do: bows"].name = "do: waves"
        self.report("Timeline, one block changed", [time_call(bpy.ops.mambo.generate_timeline)])

        for name, song_path, create_rig in (
            ("Stall, 3 min", path, armatures.create_bare_mannequin),
            ("Stall, 3 min, Rigify", path, lambda: armatures.create_rigify_rig()[0]),
            ("Stall, 10 min", self.write_song(600, 122), armatures.create_bare_mannequin),
        ):
            timings = (time_longest_stall(song_path, create_rig) for _ in range(3))
            self.report(name, timings, has_worker=False)

    def run_processes(self) -> None:
        timings = (time_script(BACKEND_PYTHON, "import torch") for _ in range(3))
        self.report("`import torch`", timings, has_worker=False)
        path = self.write_song(10, 118)
        script = (
            f"from support.blender import *; create_scene(); api.generate_dance(None, {path!r})"
        )
        timing = time_script(sys.executable, script)
        self.report("A whole run of Blender, 10 s", [timing], has_worker=False)
        job_count = 2 if self.is_quick else 50
        jobs_path = TEMPORARY_DIRECTORY / "jobs.txt"
        jobs = [
            f"text walks --seed {i} -o '{TEMPORARY_DIRECTORY}/{i}.bvh'" for i in range(job_count)
        ]
        jobs_path.write_text("\n".join(jobs), "utf-8")
        timing = time_script(BACKEND_PYTHON, MAIN_SCRIPT, "batch", jobs_path)
        self.report(f"`mambo batch`, {job_count} prompts", [timing], has_worker=False)

    def run_memory_growth(self) -> None:
        api.stop_worker()
        take_count = 2 if self.is_quick else 200
        for index in range(take_count):
            if index % 2:
                time_dance(self.write_song(4 + index % 7, 90 + index % 50))
            else:
                time_text(PROMPTS[index % len(PROMPTS)], seconds=2 + index % 7)
            if index + 1 in (take_count // 10, take_count // 2, take_count):
                gigabytes = read_worker_gigabytes("VmRSS")
                print(f"After {index + 1} takes the worker uses {gigabytes:.2f} GB.")

    def _limit_seconds(self, seconds: int) -> int:
        return QUICK_SECONDS if self.is_quick else seconds


def time_enabling() -> float:
    """With none of the add-on's modules imported. The original modules are then restored."""
    bpy.ops.preferences.addon_disable(module=ADD_ON_MODULE)
    modules = {
        name: sys.modules.pop(name) for name in list(sys.modules) if name.startswith(ADD_ON_MODULE)
    }
    seconds = time_call(bpy.ops.preferences.addon_enable, module=ADD_ON_MODULE)
    bpy.ops.preferences.addon_disable(module=ADD_ON_MODULE)
    sys.modules.update(modules)
    bpy.ops.preferences.addon_enable(module=ADD_ON_MODULE)
    return seconds


def main() -> None:
    arguments = create_parser(__doc__).parse_args()
    if arguments.quick:
        print(f"Every long input is cut to {QUICK_SECONDS} s, whatever its row says.")
    print(f"Enabling takes {1000 * time_enabling():.0f} ms.")
    output = subprocess.check_output([BACKEND_PYTHON, "-c", SCAN_SCRIPT])
    unit_seconds, scan_seconds = map(float, output.split())
    print(f"R = {unit_seconds:.3f} s.")
    print(f"Mambo's scan: {1000 * scan_seconds:.1f} ms, {unit_seconds / scan_seconds:.0f}x faster.")
    api.set_up()

    benchmark = SpeedBenchmark(unit_seconds=unit_seconds, is_quick=arguments.quick)
    print_header("Median (worst)", "Seconds", "R", "Worker's peak, GB")
    dance_seconds = benchmark.run_dances()
    benchmark.run_prompts()
    benchmark.run_speech()
    benchmark.run_directing()
    benchmark.run_processes()
    speedup = PAPER_SCAN_COUNT * unit_seconds / dance_seconds
    print(
        f"\nExtrapolated, as {PAPER_SCAN_COUNT} R: the paper recipe's plain scans alone would take "
        f"{speedup:.0f}x as long as 3 minutes of dance."
    )
    benchmark.run_memory_growth()


if __name__ == "__main__":
    main()
    exit_blender(0)

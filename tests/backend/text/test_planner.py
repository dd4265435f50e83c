"""From prompts to timed actions, with a keyword classifier in place of the trained one."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mambo.backend.text.actions import ActionInfo
from mambo.backend.text.classifier import EXTRA_CLASS_COUNT, NO_ACTION, SEVERAL_ACTIONS
from mambo.backend.text.interpreter import interpret_prompt
from mambo.backend.text.planner import Planner

FPS = 30


def create_action(name, timing, seconds=1.0, posture="stand", **fields):
    start, _, end = posture.partition(">")
    return ActionInfo(
        name=name,
        timing=timing,
        seconds=seconds,
        start_posture=start,
        end_posture=end or start,
        **fields,
    )


ACTIONS = (
    create_action("holds", "continuous", role="hold"),
    create_action("waits", "continuous", role="idle"),
    create_action("rests", "continuous", posture="seat", role="idle"),
    create_action("sits", "once", 2, "stand>seat", role="transition"),
    create_action("rises", "once", 2, "seat>stand", role="transition"),
    create_action("dies", "once", 2, "stand>lie"),
    create_action("walks", "gait", 0.5, velocity=(1, 0), family="gait"),
    create_action("runs", "gait", 0.3, velocity=(4, 0), family="gait"),
    create_action("waves", "continuous", layer="arm", side="hand"),
    create_action("knocks", "continuous", period=0.5, default_count=3),
    create_action("strafes", "gait", 0.5, velocity=(0, -0.5), side="travel"),
    create_action("jumps", "once"),
    create_action("squats", "cycle", 2),
    create_action("turns", "once", side="turn", turn=-math.pi / 2),
)


def classify_by_keyword(texts):
    probabilities = np.full((len(texts), len(ACTIONS) + EXTRA_CLASS_COUNT), 1e-3)
    for row, text in zip(probabilities, texts, strict=True):
        found = [index for index, action in enumerate(ACTIONS) if action.name in text]
        found += [len(ACTIONS) - 2] * ("exhausted" in text)
        row[SEVERAL_ACTIONS if found[1:] else found[0] if found else NO_ACTION] = 0.98
    return probabilities


def plan_prompt(prompt, seconds):
    planner = Planner(ACTIONS)
    segments = planner.plan_segments(interpret_prompt(prompt, ACTIONS, classify_by_keyword))
    return planner.list_timed_actions(planner.schedule_segments(segments, seconds, FPS), FPS)


@pytest.mark.parametrize(
    "prompt, expected",
    [
        ("walks", "walks 0-6"),
        ("jumps three times", "jumps 0-1, jumps 1-2, jumps 2-3, waits 3-6"),
        ("squats", "squats 0-2, squats 2-4, squats 4-6"),
        ("walks forward, sits", "walks 0-3, sits 3-5, rests 5-6"),
        ("walks before two jumps", "walks 0-3.3, jumps 3.3-4.3, jumps 4.3-5.3, waits 5.3-6"),
        ("knocks", "knocks 0-1.8, waits 1.8-6"),
        ("walks then knocks twice", "walks 0-4, knocks 4-5.3, waits 5.3-6"),
        ("waits a second, then jumps", "waits 0-1, jumps 1-2, waits 2-6"),
        ("knocks twice", "knocks 0-1.3, waits 1.3-6"),
        ("strafes 2 steps", "strafes 0-2, waits 2-6"),
        ("waits 2 seconds, then jumps", "waits 0-2, jumps 2-3, waits 3-6"),
        ("walks 4 m", "walks 0-4, waits 4-6"),
        ("walks 4 steps", "walks 0-2, waits 2-6"),
        ("walks at 5 m/s", "runs 0-6"),
        ("walks while he waves", "walks 0-6, +waves 0-6"),
        ("waves as he walks", "walks 0-6, +waves 0-6"),
        ("sits then waves", "sits 0-2, rests 2-6, +waves 2-6"),
        ("sits then walks", "sits 0-2, rises 2-4, walks 4-6"),
        ("dies", "dies 0-2, holds 2-6"),
        ("happy and proud, jumps", "jumps 0-1, waits 1-6"),
        ("sits, exhausted", "sits 0-2, rests 2-6"),
        ("sits, waits 1 second, rises", "sits 0-2, rests 2-3, rises 3-5, waits 5-6"),
        ("turns left, then right", "turns 0-1, turns 1-2, waits 2-6"),
        ("walks but never jumps", "walks 0-6"),
    ],
)
def test_each_step_gets_the_time_that_it_needs(prompt, expected):
    descriptions = [
        f"{'+' * timed.is_layer}{ACTIONS[timed.index].name} "
        f"{timed.start / FPS:g}-{timed.end / FPS:g}"
        for timed in plan_prompt(prompt, 6)
    ]
    assert ", ".join(descriptions) == expected


@pytest.mark.parametrize(
    "prompt, path_length, expected",
    [
        ("walks", 0, 6),
        ("walks", 10, 10),
        ("waves for 2 seconds", 0, 2),
        ("jumps three times", 0, 3.7),
        ("walks 4 m then sits", 0, 6.7),
        ("walks then waves then sits", 0, 8.7),
    ],
)
def test_a_take_with_no_length_gets_the_prompts(prompt, path_length, expected):
    planner = Planner(ACTIONS)
    segments = planner.plan_segments(interpret_prompt(prompt, ACTIONS, classify_by_keyword))
    assert planner.compute_take_seconds(segments, path_length) == pytest.approx(expected)


def test_actions_that_cannot_be_simultaneous_are_flagged():
    phrases = interpret_prompt("jumps while he squats and walks", ACTIONS, classify_by_keyword)
    assert [phrase.is_displaced for phrase in phrases] == [False, True, False]


def test_a_side_applies_to_its_own_phrase():
    left, right, _ = plan_prompt("turns left then turns right", 6)
    assert (left.is_left, right.is_left) == (True, False)


WORDS = [action.name for action in ACTIONS]
WORDS += ["then", "and", ",", "while", "twice", "9999 times", "3 m", "2 s", "90 degrees", "0.001 s"]


@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=8), st.floats(0.5, 30))
def test_base_actions_cover_the_take_without_gaps(words, seconds):
    bases = [timed for timed in plan_prompt(" ".join(words), seconds) if not timed.is_layer]
    assert [timed.start for timed in bases] == [0, *(timed.end for timed in bases[:-1])]
    assert all(timed.end > timed.start for timed in bases)
    assert bases[-1].end >= seconds * FPS - 1

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mambo.backend.text import prompts


@pytest.mark.parametrize(
    "prompt, steps",
    [
        ("A person walks in a circle, then sits down.", ["walks in a circle", "sits down"]),
        ("First jump, and then run; finally stop!", ["jump", "run", "stop"]),
        ("she sits after walking", ["walking", "sits"]),
        ("After walking, the man sits", ["walking", "sits"]),
        ("Before sitting, he waves", ["waves", "sitting"]),
        ("kicks before punching", ["kicks", "punching"]),
        ("a boy runs after a dog", ["a boy runs after a dog"]),
        ("walks 2.5 metres\r\nturns", ["walks 2.5 metres", "turns"]),
        ("a person then jumps", ["jumps"]),
        ("An old man turns ANTI-clockwise", ["an old man turns counterclockwise"]),
        ("strengthens the island", ["strengthens the island"]),
        ("then", ["then"]),
        ("Dr. Jones sits down", ["dr jones sits down"]),
        ("walks like a U.S. soldier", ["walks like a us soldier"]),
        ("runs after John", ["runs after john"]),
        ("never stops running", ["never stops running"]),
        ("does not jump", ["stands still"]),
        ("walks ahead but doesn’t jump", ["walks ahead"]),
        ("runs without stopping, then sits", ["runs", "sits"]),
        ("shrugs like he has no idea", ["shrugs like he has no idea"]),
        ("crouch walk fwd w/ a rifle", ["crouch walk forward with a rifle"]),
    ],
)
def test_prompt_is_split_into_steps_in_time_order(prompt, steps):
    assert prompts.split_steps(prompt) == steps


@given(st.text(max_size=200))
def test_any_text_has_a_step(text):
    assert prompts.split_steps(text)

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mambo.backend.text.quantities import Quantities, extract_quantities


@pytest.mark.parametrize(
    "phrase, expected, remainder",
    [
        ("hops four times", {"count": 4}, "hops"),
        ("bows twice", {"count": 2}, "bows"),
        ("kick x3", {"count": 3}, "kick"),
        ("does 12 push-ups", {"count": 12}, "does push-ups"),
        ("walks 2,5 m", {"distance": 2.5}, "walks"),
        ("runs ten feet", {"distance": 3.048}, "runs"),
        ("hops a few inches", {"distance": 0.0762}, "hops"),
        ("jogs at 9 km/h", {"speed": 2.5}, "jogs"),
        ("walks at 2 metres per second for 3s", {"speed": 2, "seconds": 3}, "walks"),
        ("waits two and a half seconds", {"seconds": 2.5}, "waits"),
        ("turns 45° left", {"angle": math.pi / 4}, "turns left"),
        ("turns 180", {"angle": math.pi}, "turns"),
        ("takes three small steps", {"footsteps": 3}, "takes small steps"),
        ("waves with two hands", {}, "waves with two hands"),
        ("stands on one leg", {}, "stands on one leg"),
        ("stops at once", {}, "stops at once"),
        ("walks 0 m", {}, "walks"),
    ],
)
def test_quantities_are_extracted(phrase, expected, remainder):
    quantities, text = extract_quantities(phrase)
    assert text == remainder
    assert vars(quantities) == pytest.approx(vars(Quantities(**expected)))


@given(st.text("0123456789 .,/-xms°turn", max_size=40))
def test_every_extracted_quantity_is_positive(phrase):
    quantities, _ = extract_quantities(phrase)
    assert all(value is None or value > 0 for value in vars(quantities).values())

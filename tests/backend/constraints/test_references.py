"""Objects that a prompt names, and the places on them."""

import numpy as np
import pytest

from mambo.backend.constraints.landmarks import create_landmark
from mambo.backend.constraints.references import parse_references
from support.shapes import create_box

SHAPES = {
    "Chair": [((-0.2, 0, -0.2), (0.2, 0.45, 0.2)), ((0.2, 0, -0.2), (0.25, 0.9, 0.2))],
    "Sofa": [((-1, 0, -0.4), (1, 0.2, 0.4)), ((-1, 0.2, -0.4), (1, 0.4, 0.4))],
    "Floor": [((-9, -0.1, -9), (9, 0, 9))],
    "Stairs": [((-1, 0, 0.3 * i), (1, 0.15 * (i + 1), 1.5)) for i in range(4)],
    "Ladder": [((-0.3, 0, 0), (0.3, 3, 0.1))],
    "coffee_cup": [((0, 0, 0), (0.1, 0.1, 0.1))],
    "Table.001": [((-1, 0.7, -1), (1, 0.75, 1))],
    "Camera": [],
    "Dr. No (1)": [],
}


def read_landmark(name):
    triangles = np.vstack([np.zeros((0, 3, 3)), *(create_box(*box) for box in SHAPES[name])])
    return create_landmark(name, np.zeros(3), 0.0, triangles)


@pytest.mark.parametrize(
    "prompt, expected",
    [
        ("Walks to the Chair and sits on it", "walks>go Chair; >seat Chair"),
        ("limps over to the old chair, then sits down.", "limps>go Chair; >seat Chair"),
        ("he waves and bows, then goes to the sofa", "he waves and bows>; walks>go Sofa"),
        (
            "grabs the coffee cup with her left hand and puts it on the table",
            ">pick_up coffee_cup left_hand; >put_down Table.001",
        ),
        ("picks the Coffee-Cup up, then sets it down", ">pick_up coffee_cup; >put_down"),
        ("reaches for Table.001", ">touch Table.001"),
        ("runs up the stairs, then walks down them", "runs>ascend Stairs; walks>descend Stairs"),
        ("walks while looking at the camera", "walks>; >look Camera"),
        ("approaches Dr. No (1)", "walks>go Dr. No (1)"),
        ("sits on the floor", ""),
        ("climbs the ladder", ""),
        ("talks to the camera", ""),
        ("does not sit on the chair", ""),
        ("sits on a wheelchair", ""),
        ("puts it on the table", ""),
    ],
)
def test_prompt_is_split_into_clauses(prompt, expected):
    clauses = parse_references(prompt, SHAPES, read_landmark)
    descriptions = [
        f"{clause.text}>{clause.relation} {getattr(clause.landmark, 'name', '')} {clause.hand}"
        for clause in clauses
    ]
    assert "; ".join(map(str.strip, descriptions)) == expected


def test_seat_faces_away_from_its_backrest_and_is_near_the_front_of_a_deep_one():
    chair, sofa = read_landmark("Chair"), read_landmark("Sofa")
    assert chair.seat == pytest.approx([0, 0.45, 0], abs=0.02)
    assert chair.seat_heading == pytest.approx(-np.pi / 2)
    assert sofa.seat == pytest.approx([0, 0.4, 0.15], abs=0.02)


def test_stairs_end_on_their_top_and_beyond_their_lowest_step():
    stairs = read_landmark("Stairs")
    assert stairs.top == pytest.approx([0, 0.6, 1.2], abs=0.03)
    assert stairs.exit[2] < -0.3

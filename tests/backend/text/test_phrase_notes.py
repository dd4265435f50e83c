from dataclasses import replace

import pytest

from mambo.backend.text.actions import ActionInfo
from mambo.backend.text.config import CONFIGS
from mambo.backend.text.interpreter import Phrase
from mambo.backend.text.phrase_notes import warn_about_phrases
from mambo.backend.text.spelling import join_stems

BACKFLIP = ActionInfo(name="backflip", timing="once", seconds=1, stems=join_stems(["flip* back"]))
CONFIG = replace(CONFIGS["shipped"], actions=(BACKFLIP,), neutral_stems=join_stems(["a pirate"]))
SUGGESTION = 'The nearest that the model knows: "backflip".'


@pytest.mark.parametrize(
    "text, confidence, expected",
    [
        ("the pirate flips back three times", 0.6, []),
        (
            "flips a pancake",
            0.9,
            [f'"flips a pancake" may not be understood (pancake). {SUGGESTION}'],
        ),
        ("surfs", 0.99, [f'"surfs" may not be understood. {SUGGESTION}']),
        ("flips", 0.3, [f'"flips" may not be understood. {SUGGESTION}']),
    ],
)
def test_a_note_names_the_words_that_the_action_does_not_explain(
    caplog, text, confidence, expected
):
    warn_about_phrases(
        CONFIG, [Phrase(text=text, action=0, confidence=confidence, alternatives=(0,))]
    )
    assert caplog.messages == expected

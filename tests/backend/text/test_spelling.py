import pytest

from mambo.backend.text.spelling import correct_spelling, join_stems, list_words

VOCABULARY = list_words(["walks forward", "waves", "walls", "hobbles"])


@pytest.mark.parametrize(
    "text, expected",
    [
        ("wakls forwrd", "walks forward"),
        ("waves 3 tiems", "waves 3 times"),
        ("wades", "wades"),
        ("zzyzx walks", "zzyzx walks"),
    ],
)
def test_only_unknown_words_with_a_close_match_are_corrected(text, expected):
    assert correct_spelling(text, VOCABULARY, {"wades"}.__contains__) == expected


def test_the_forms_of_a_word_have_one_stem():
    assert join_stems(["the waving", "waves his", "wave", "hobbled|hobble*"]) == "hobbl wav"

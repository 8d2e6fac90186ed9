import random

import pytest

from mainblock.models.content.fingerprint import fingerprint


def agreement(first, second):
    return (
        sum(a == b for a, b in zip(*(bytes.fromhex(fingerprint(text)) for text in (first, second)), strict=True)) / 64
    )


def words(script, seed):
    chance = random.Random(seed)
    if script == "Latin":
        return ["".join(chance.choices("etaoinshrdlu", k=chance.randint(2, 7))) + " " for _ in range(500)]
    first, size = {"Han": (0x4E00, 2000), "Thai": (0x0E01, 46)}[script]
    return [chr(first + chance.randrange(size)) for _ in range(500)]


@pytest.mark.parametrize("script", ["Latin", "Han", "Thai"])
@pytest.mark.parametrize("seed", range(5))
def test_an_edited_copy_is_near_and_another_text_is_far(script, seed):
    original, other = words(script, seed), words(script, -1 - seed - 10)
    edited = other[:10] + original[:200] + other[10:12] + original[203:-20]
    assert agreement("".join(original), "".join(edited)) > 0.75
    assert agreement("".join(original), "".join(other)) < 0.15


def test_case_punctuation_spacing_and_width_make_no_difference():
    assert fingerprint("ＣＰＩ上涨了３％，Über Nacht。") == fingerprint("cpi 上涨了 3%,\n\nüber  NACHT.")


def test_the_order_of_words_and_letters_counts():
    assert len({fingerprint(text) for text in ("dog bites man", "man bites dog", "god bites man", "dog")}) == 4


@pytest.mark.parametrize("text", ["", " \n", "……！", "\ud800"])
def test_a_text_without_words_has_none(text):
    assert fingerprint(text) is None


def test_it_is_the_same_on_every_machine():
    assert fingerprint("水库今日开闸放水 at noon")[::16] == "d00991dd"

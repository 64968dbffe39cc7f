"""A known value is found in each form that a sentence or a label gives it, and nowhere else."""

import random

from agent_ama.privacy.striking import KnownValues
from agent_ama.support.text import shorten, words


def struck(known, text):
    return "".join(
        "#" if any(one.start <= at < one.end for one in known.find(text)) else letter
        for at, letter in enumerate(text)
    )


def test_a_value_is_found_however_it_is_respelt():
    chance = random.Random(1)
    for _ in range(200):
        parts = ["".join(chance.choices("xzqXZQ", k=chance.randint(4, 6))) for _ in range(3)]
        value = chance.choice(["-", "_", " ", "'", "$!"]).join(parts)
        known = KnownValues([value])
        for form in (
            value,
            value.upper(),
            words(value),
            value.replace("'", "''"),
            shorten(value, 11),
        ):
            left = struck(known, f"Total for {form}: 120")
            assert left.startswith("Total for #") and left.endswith(": 120"), (value, form)
            assert not {*left.lower()} & {*"xzq"}, (value, form)


def test_signs_go_with_it_and_other_words_stay():
    known = KnownValues(["$ecret!", "!@#$%", "4821", "art"])
    assert struck(known, "$ecret! !@#$% 4,821 48210 start") == "####### ##### ##### 48210 start"
    exact = KnownValues(["North-East"], is_exact=True)
    assert struck(exact, "North East, North-East") == "North East, ##########"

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


def test_a_figure_is_struck_whole_or_not_at_all():
    known = KnownValues(["************2968", "4821", "123", "456", "4111 1111 1111 1111"])
    for figure in ("£2,968.05", "2,968", "£2968", "29.68", "4,821.50", "14,821", "7,123.90"):
        assert struck(known, f"paid {figure}.") == f"paid {figure}."
    assert struck(known, "4,821.00, ending 2968") == "########, ending ####"
    assert struck(known, "************2968 123,456") == "################ ###,###"
    assert struck(known, "IN (9,456) 4111111111111111.0") == f"IN (9,###) {'#' * 16}.0"

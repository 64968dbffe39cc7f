"""The adapter's training data still runs, and is what the product sends."""

import random
from itertools import islice

import pytest

from training import generated, tables, written
from training.packing import packed
from training.render import Renderer
from training.themes import Dataset


def test_each_token_of_a_pack_sees_its_own_example_and_no_other():
    rng = random.Random(1)
    examples = [
        ([9, 9, *rng.choices(range(3), k=rng.randint(1, 4))], rng.choices(range(3), k=3))
        for _ in range(40)
    ]
    pack = packed(examples)

    def path(place):
        return [] if place < 0 else [*path(pack.parents[place]), pack.tokens[place]]

    assert [(path(place), token) for place, token in pack.targets] == [
        ([*prompt, *reply[:n]], reply[n]) for prompt, reply in examples for n in range(3)
    ]
    assert pack.positions == [len(path(place)) - 1 for place in range(len(pack.tokens))]
    assert pack.tokens.count(9) == 2


@pytest.mark.parametrize("engine", ["csv", "sqlite"])
def test_every_generated_query_runs(engine):
    rng = random.Random(1)
    data = Dataset(generated.paragraphs(generated.LABELLED / "themes.txt")[0], engine, rng)
    with tables.opened(engine, data.tables, data.rows) as database:
        renderer = Renderer(database)
        made = islice(generated.conversations(data, database, rng), 80)
        examples = [example for turns in made for example in renderer.examples(turns)]
    assert renderer.rejected == [] and len(examples) >= 80


def test_a_follow_up_is_learnt_after_the_turn_that_the_product_would_recall():
    paragraph = generated.paragraphs(generated.LABELLED / "databases" / "mixed.txt")[2]
    engine, span, layout, conversations = written.read(paragraph)
    turns = next(turns for turns in conversations if turns[1:])
    with tables.opened(engine, layout, tables.filled(layout, span, random.Random(1))) as database:
        first, second = Renderer(database).examples(turns)
    recalled = [*first["messages"], {"role": "assistant", "content": first["reply"]}]
    assert second["messages"][:-1] == recalled
    thing = second["reply"].rpartition(" = ")[2]
    assert f'Last answer: order_lines."Item name" = {thing}' in second["messages"][-1]["content"]

"""The adapter's training data still runs, and is what the product sends."""

import random

from training import tables, written
from training.packing import packed
from training.render import Renderer
from training.shorten import shorten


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


def rendered(paragraph):
    engine, span, layout, conversations = written.read(paragraph)
    with tables.opened(engine, layout, tables.filled(layout, span, random.Random(1))) as database:
        renderer = Renderer(database)
        return list(renderer.examples(conversations)), renderer.rejected


def test_the_first_database_of_each_file_runs():
    for file in sorted((written.LABELLED / "conversations").glob("*.txt")):
        examples, rejected = rendered(written.paragraphs(file)[0])
        assert rejected == [] and len(examples) > 15


def test_a_label_takes_the_prompts_names_and_a_follow_up_comes_after_the_recalled_turn():
    (first, second), _ = rendered(
        "= csv 2023 2024\n"
        "@ till 60 | Sale No: S-# | Sold On: date | Item: Tea,Jam | Qty: 1..5 | Price: 2..9.0\n"
        "best seller\nSELECT item, SUM(price * qty) ORDER BY 2 DESC LIMIT 1\n"
        "+ how often did it sell\nSELECT COUNT(*) WHERE item = {last}"
    )
    assert "revenue = qty * price" in first["messages"][0]["content"]
    assert first["reply"] == "SELECT item, SUM(revenue) ORDER BY 2 DESC LIMIT 1"
    recalled = [*first["messages"], {"role": "assistant", "content": first["reply"]}]
    assert second["messages"][:-1] == recalled
    thing = second["reply"].rpartition(" = ")[2]
    assert f"Last answer: item = {thing}" in second["messages"][-1]["content"]


def test_a_public_query_is_shortened_only_to_one_with_its_rows(shop, open_db):
    model = Renderer(open_db(shop)).model
    joined = (
        "SELECT c.Name FROM Customers c JOIN Orders o ON o.CustomerID = c.CustomerID "
        "GROUP BY c.CustomerID ORDER BY COUNT(*) DESC LIMIT 1"
    )
    assert shorten(joined, model) == "SELECT name, COUNT(orders) ORDER BY 2 DESC LIMIT 1"
    idle = "SELECT Name FROM Customers WHERE CustomerID NOT IN (SELECT CustomerID FROM Orders)"
    assert shorten(idle, model) == "SELECT name WHERE NOT HAS(orders)"

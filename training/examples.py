"""The packs of examples, in the order in which they are learnt. A pack is about one database."""

import random
from collections.abc import Iterator
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path

from training import generated, spider, tables, written
from training.render import Conversation, Renderer, Turn
from training.themes import Dataset

GENERATED_CONVERSATIONS = 11
FIRST_PART = 62
MAX_SCHEMA_CHARACTERS = {False: 1_700, True: 2_600}
OFF_TOPIC_SHARE, RUN_ON_SHARE = 0.6, 0.25
_ENGINES = ("csv", "sqlite", "csv", "sqlite", "postgres")
_OFF_TOPIC = generated.paragraphs("off_topic.txt")[0].splitlines()


def packs(spider_folder: Path, seed: int) -> Iterator[dict]:
    """First the forms of reply, then harder joins. Most packs are about business data."""
    public, made_up = _public(spider_folder, random.Random(seed)), _generated(random.Random(seed))
    sources = (public, made_up, _written(random.Random(seed)), public, made_up)
    yield from islice(map(next, cycle(sources)), FIRST_PART)
    yield from second_part(spider_folder, seed + 1)


def second_part(spider_folder: Path, seed: int) -> Iterator[dict]:
    public = _public(spider_folder, random.Random(seed), is_hard=True)
    freely_written = _written(random.Random(seed), first=FIRST_PART // 5)
    return map(next, cycle((public, freely_written, _generated(random.Random(seed)))))


def _public(folder: Path, rng: random.Random, *, is_hard: bool = False) -> Iterator[dict]:
    while True:
        for database, conversations in spider.databases(folder, rng, is_hard=is_hard):
            with closing(database):
                renderer = Renderer(database)
                if len(renderer.schema_text) <= MAX_SCHEMA_CHARACTERS[is_hard]:
                    yield _pack("spider", renderer, conversations, rng)


def _generated(rng: random.Random) -> Iterator[dict]:
    themes, engines = generated.paragraphs("themes.txt"), cycle(_ENGINES)
    while True:
        for theme in rng.sample(themes, len(themes)):
            data = Dataset(theme, engine := next(engines), rng)
            with tables.opened(engine, data.tables, data.rows) as database:
                made = generated.conversations(data, database, rng)
                conversations = list(islice(made, GENERATED_CONVERSATIONS))
                pack = _pack("generated", Renderer(database), conversations, rng)
            yield pack


def _written(rng: random.Random, first: int = 0) -> Iterator[dict]:
    for paragraph in islice(cycle(generated.paragraphs("databases.txt")), first, None):
        engine, span, layout, conversations = written.read(paragraph)
        with tables.opened(engine, layout, tables.filled(layout, span, rng)) as database:
            pack = _pack("written", Renderer(database), conversations, rng)
        yield pack


def _pack(
    source: str, renderer: Renderer, conversations: list[Conversation], rng: random.Random
) -> dict:
    """Some conversations run on into the next, as when a user changes the subject."""
    if rng.random() < OFF_TOPIC_SHARE:
        conversations.append([Turn(rng.choice(_OFF_TOPIC), "OFFTOPIC")])
    joined: list[list[Turn]] = []
    for conversation in rng.sample(conversations, len(conversations)):
        if not (joined and rng.random() < RUN_ON_SHARE):
            joined.append([])
        joined[-1] += conversation
    examples = [example for turns in joined for example in renderer.examples(turns)]
    return {"source": source, "examples": examples, "rejected": renderer.rejected}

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
MAX_SCHEMA_CHARACTERS = 2_600
OFF_TOPIC_SHARE, RUN_ON_SHARE, KEYLESS_SHARE = 0.3, 0.15, 0.25
_ENGINES = ("csv", "sqlite", "csv", "sqlite", "sqlite", "postgres", "csv")
_OFF_TOPIC = generated.paragraphs(generated.LABELLED / "off_topic.txt")[0].splitlines()


def packs(spider_folder: Path, seed: int) -> Iterator[dict]:
    """Three packs in five are model-labelled."""
    public = _public(spider_folder, random.Random(seed))
    freely_written, made_up = _written(random.Random(seed)), _generated(random.Random(seed))
    return map(next, cycle((public, freely_written, made_up, public, freely_written)))


def _public(folder: Path, rng: random.Random) -> Iterator[dict]:
    for database, conversations in spider.databases(folder, rng):
        with closing(database):
            renderer = Renderer(database)
            if len(renderer.schema_text) <= MAX_SCHEMA_CHARACTERS:
                yield _pack("spider", renderer, conversations, rng)


def _generated(rng: random.Random) -> Iterator[dict]:
    themes, engines = generated.paragraphs(generated.LABELLED / "themes.txt"), cycle(_ENGINES)
    while True:
        for theme in rng.sample(themes, len(themes)):
            data = Dataset(theme, engine := next(engines), rng)
            with tables.opened(engine, data.tables, data.rows) as database:
                made = generated.conversations(data, database, rng)
                conversations = list(islice(made, GENERATED_CONVERSATIONS))
                pack = _pack("generated", Renderer(database), conversations, rng)
            yield pack


def _written(rng: random.Random) -> Iterator[dict]:
    files = sorted((generated.LABELLED / "databases").glob("*.txt"))
    paragraphs = [paragraph for file in files for paragraph in generated.paragraphs(file)]
    while True:
        for paragraph in rng.sample(paragraphs, len(paragraphs)):
            engine, span, layout, conversations = written.read(paragraph)
            rows, has_keys = tables.filled(layout, span, rng), rng.random() > KEYLESS_SHARE
            with tables.opened(engine, layout, rows, has_keys=has_keys) as database:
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

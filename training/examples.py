"""The packs of examples, in the order in which they are learnt. A pack is about one database."""

import random
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path

from training import spider, tables, written
from training.render import Conversation, Renderer, Turn

MAX_SCHEMA_CHARACTERS = 1_600
OFF_TOPIC_SHARE, RUN_ON_SHARE, KEYLESS_SHARE = 0.2, 0.35, 0.25
_OFF_TOPIC = written.paragraphs(written.LABELLED / "off_topic.txt")[0].splitlines()


def packs(files: Sequence[Path], spider_folder: Path, public: int, seed: int) -> list[dict]:
    """One for each database in `files`, and `public` from Spider and CoSQL."""
    rng = random.Random(seed)
    made = [pack for file in files for pack in written_packs(file, rng)]
    made += islice(public_packs(spider_folder, rng), public)
    return rng.sample(made, len(made))


def public_packs(folder: Path, rng: random.Random) -> Iterator[dict]:
    for database, cases in spider.databases(folder, rng):
        with closing(database):
            renderer = Renderer(database)
            if len(renderer.schema_text) <= MAX_SCHEMA_CHARACTERS:
                yield _pack("spider", renderer, spider.shortened(cases, renderer.model), rng)


def written_packs(file: Path, rng: random.Random) -> Iterator[dict]:
    for paragraph in written.paragraphs(file):
        engine, span, layout, conversations = written.read(paragraph)
        rows, has_keys = tables.filled(layout, span, rng), rng.random() > KEYLESS_SHARE
        with tables.opened(engine, layout, rows, has_keys=has_keys) as database:
            pack = _pack(file.stem, Renderer(database), conversations, rng)
        yield pack


def _pack(
    source: str, renderer: Renderer, conversations: list[Conversation], rng: random.Random
) -> dict:
    """Some conversations run on into the next, as when a user changes the subject."""
    if rng.random() < OFF_TOPIC_SHARE:
        conversations.append([Turn(rng.choice(_OFF_TOPIC), "OFFTOPIC")])
    runs: list[list[Conversation]] = []
    for conversation in rng.sample(conversations, len(conversations)):
        if not (runs and rng.random() < RUN_ON_SHARE):
            runs.append([])
        runs[-1].append(conversation)
    examples = [example for run in runs for example in renderer.examples(run)]
    return {"source": source, "examples": examples, "rejected": renderer.rejected}

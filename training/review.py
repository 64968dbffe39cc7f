"""Try freely written examples before training on them: `python -m training.review FILE [FIRST]`."""

import random
import sys
from pathlib import Path

from training import tables, written
from training.generated import paragraphs
from training.render import Renderer


def review(file: Path, first: int = 1) -> None:
    """Names each query that does not run, from the file's database number `first` on."""
    for number, paragraph in enumerate(paragraphs(file)[first - 1 :], first):
        engine, span, layout, conversations = written.read(paragraph)
        rows = tables.filled(layout, span, random.Random(number))
        with tables.opened(engine, layout, rows) as database:
            renderer = Renderer(database)
            made = [example for turns in conversations for example in renderer.examples(turns)]
            print(f"{number}. {layout[0].name}: {len(made)} examples", flush=True)
            for rejected in renderer.rejected:
                print(f"Left out: {rejected}")


if __name__ == "__main__":
    review(Path(sys.argv[1]), *map(int, sys.argv[2:]))

"""Make the adapter: `python -m training SPIDER_FOLDER WORK_FOLDER`. The same command resumes."""

import argparse
import json
from pathlib import Path

from agent_ama.models.catalogue import DEFAULT_MODEL
from agent_ama.models.embedded.install import fetch_checkpoint, hub_of
from agent_ama.settings import Settings
from training.examples import packs
from training.export import export
from training.fit import fit
from training.written import LABELLED

PUBLIC_PACKS = 50
LEARNING_RATE = 4e-4


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("spider", type=Path, help="holds spider.jsonl, cosql.jsonl and db/")
    parser.add_argument("work", type=Path, help="for the weights, the examples and the state")
    parser.add_argument("--start", type=Path, help="an adapter to go on from")
    parser.add_argument("--files", type=Path, nargs="+", help="of conversations; by default all")
    parser.add_argument("--public", type=int, default=PUBLIC_PACKS, help="steps from Spider")
    parser.add_argument("--rate", type=float, default=LEARNING_RATE, help="of learning, at most")
    parser.add_argument("--seed", type=int, default=1)
    flags = parser.parse_args()
    checkpoint, examples = flags.work / "checkpoint", flags.work / "packs.jsonl"
    state, adapter = flags.work / "state.pt", flags.work / "sql-adapter.gguf"
    checkpoint.mkdir(parents=True, exist_ok=True)
    if not state.exists():
        print("Fetching the model's weights", flush=True)
        fetch_checkpoint(DEFAULT_MODEL, hub_of(Settings()), checkpoint, bytes_to_make=0)
    if not examples.exists():
        print("Making the examples", flush=True)
        files = flags.files or sorted((LABELLED / "conversations").glob("*.txt"))
        made = packs(files, flags.spider, flags.public, flags.seed)
        print("".join(f"Left out: {fault}\n" for pack in made for fault in pack["rejected"]))
        examples.write_text("".join(json.dumps(pack) + "\n" for pack in made), encoding="utf-8")
    fit(checkpoint, examples, state, flags.seed, flags.start, flags.rate)
    export(checkpoint, state, adapter)
    print(f"Wrote {adapter}")


if __name__ == "__main__":
    main()

"""Make the adapter: `python -m training SPIDER_FOLDER WORK_FOLDER`. The same command resumes."""

import argparse
import json
from itertools import islice
from pathlib import Path

from agent_ama.models.catalogue import DEFAULT_MODEL
from agent_ama.models.embedded.install import fetch_checkpoint, hub_of
from agent_ama.settings import Settings
from training.examples import packs
from training.export import export
from training.fit import fit

STEPS = 390


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("spider", type=Path, help="holds spider.jsonl, cosql.jsonl and db/")
    parser.add_argument("work", type=Path, help="for the weights, the examples and the state")
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument("--seed", type=int, default=1)
    flags = parser.parse_args()
    checkpoint, examples = flags.work / "checkpoint", flags.work / "packs.jsonl"
    state, adapter = flags.work / "state.pt", flags.work / "sql-adapter.gguf"
    checkpoint.mkdir(parents=True, exist_ok=True)
    if not state.exists():
        print("Fetching the model's weights", flush=True)
        fetch_checkpoint(DEFAULT_MODEL, hub_of(Settings()), checkpoint, bytes_to_make=0)
    if not examples.exists() or examples.read_bytes().count(b"\n") != flags.steps:
        print("Making the examples", flush=True)
        with examples.open("w", encoding="utf-8") as output:
            for pack in islice(packs(flags.spider, flags.seed), flags.steps):
                for rejected in pack["rejected"]:
                    print(f"Left out: {rejected}")
                output.write(json.dumps(pack) + "\n")
    fit(checkpoint, examples, state, flags.seed)
    export(checkpoint, state, adapter)
    print(f"Wrote {adapter}")


if __name__ == "__main__":
    main()

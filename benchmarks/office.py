"""Show the sentence that code writes for the right query of each office question.

    python -m benchmarks.office FOLDER [--json]

FOLDER holds the data sets and `cases.jsonl`, whose queries name tables as `tables.sql` does. No model
is used. Whether a sentence is true, natural and to the point takes a reader.
"""

import argparse
import json
import re
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby
from pathlib import Path

from agent_ama.answering.evidence import plain_sentence
from agent_ama.checks.sql.run import check_and_run
from agent_ama.profile.profiler import Profile
from agent_ama.settings import Settings
from agent_ama.sources.schema import Schema
from database import initialize_database


def with_our_names(sql: str, schema: Schema) -> str:
    """One file is one table, whatever the queries call it. Its TRUE and FALSE are kept as text."""
    sql = re.sub(r"(?<=\w)::int\b", "::boolean::int", sql)
    main = next(table.name for table in schema.tables if not (table.is_derived or table.describes))
    return re.sub(r"(?<=FROM )\w+", lambda name: name[0] if schema.table(name[0]) else main, sql)


def sentences(folder: Path) -> Iterator[dict[str, object]]:
    cases = map(json.loads, (folder / "cases.jsonl").read_text("utf-8").splitlines())
    for name, group in groupby(cases, key=lambda case: case["data"]):
        with closing(initialize_database([folder / name], Settings())) as database:
            profile = Profile(database)
            for number, turn in ((case["id"], turn) for case in group for turn in case["turns"]):
                run = check_and_run(with_our_names(turn["sql"], profile.schema), profile)
                yield {
                    "id": number,
                    "question": turn["question"],
                    "sentence": plain_sentence(run) if run.result else f"Error: {run.error}",
                    "notes": run.notes,
                    "sql": run.sql,
                    "rows": run.result.rows[:30] if run.result else [],
                }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--json", action="store_true", help="with each query and its rows")
    flags = parser.parse_args()
    for one in sentences(flags.folder):
        plain = "\n  ".join(map(str, (one["question"], one["sentence"], *one["notes"])))
        print(json.dumps(one, default=str) if flags.json else plain, flush=True)


if __name__ == "__main__":
    main()

"""How many planted faults `/quality` finds, and how often it finds one in clean data.

    python -m benchmarks.quality [--shapes tuning|held-out] [--seed 0] [--cases 100]
    python -m benchmarks.quality --overview DATA...

Each case is a seeded data set, checked clean and then with three faults of different kinds.
"""

import argparse
import csv
import os
import random
import sqlite3
import tempfile
import time
from collections import Counter
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

from agent_ama.analysis.analyse import analyse
from agent_ama.events import Analysis, Answer
from agent_ama.profile.profiler import Profile
from agent_ama.settings import Settings
from benchmarks.quality_shapes import SHAPES, Data, make
from database import initialize_database

Planted = tuple[str, int | None]
"""The title that its finding must have, and the number of rows, if that is known."""


def some(chance: random.Random, rows: list[dict], most_share: float) -> list[dict]:
    count = chance.choice([1, 2, 5, int(len(rows) * chance.uniform(0, most_share))])
    return chance.sample(rows, max(1, min(count, int(most_share * len(rows)))))


def duplicates(chance: random.Random, data: Data) -> Planted:
    rows, way = data.rows, chance.choice(["copy", "key", "entered twice"]) if data.key else "copy"
    if data.is_declared and data.key:
        way = "entered twice"
    chosen = some(chance, rows, 0.03)
    if way == "key":
        taken = {id(row) for row in chosen}
        others = chance.sample([row for row in rows if id(row) not in taken], len(chosen))
        for row, other in zip(chosen, others, strict=True):
            row[data.key] = other[data.key]
        return f"Repeated {data.key}", 2 * len(chosen)
    for number, row in enumerate(chosen, 900_000):
        rows.insert(rows.index(row), copy := dict(row))
        if way == "entered twice":
            copy[data.key] = number if isinstance(row[data.key], int) else f"X-{number}"
    return "Duplicate rows", len(chosen)


def blanks(chance: random.Random, data: Data) -> Planted:
    column = chance.choice([data.measure, data.label, data.date, data.link])
    blank = chance.choice([None, None, "", "N/A"]) if column == data.label else None
    for row in (chosen := some(chance, data.rows, 0.15)):
        row[column] = blank
    return f"Blank {column}", len(chosen)


def spellings(chance: random.Random, data: Data) -> Planted:
    name = chance.choice([row[data.label] for row in data.rows])
    at = chance.randrange(1, len(name) - 1)
    ways = [name.upper(), name.lower(), f"{name} ", f" {name}", f"{name}.", name.replace(" ", "-")]
    ways += [name[:at] + name[at + 1 :], name[:at] + name[at + 1] + name[at] + name[at + 2 :]]
    wrong = chance.choice([way for way in ways if way != name])
    for row in (chosen := some(chance, [r for r in data.rows if r[data.label] == name], 0.2)):
        row[data.label] = wrong
    return f"Spellings of {data.label}", len(chosen)


def orphans(chance: random.Random, data: Data) -> Planted:
    for row in (chosen := some(chance, data.rows, 0.05)):
        number = chance.randrange(90_000, 99_999)
        row[data.link] = number if isinstance(row[data.link], int) else f"Z{number}"
    return f"Unknown {data.link}", len(chosen)


def impossible_dates(chance: random.Random, data: Data) -> Planted:
    ahead = (date.today() + timedelta(chance.randrange(200, 3_000))).isoformat()
    wrong = chance.choice(
        ["1900-01-01", "1970-01-01", "2099-12-31", "2023-02-30", "2024-13-05", "0202-05-06", ahead]
    )
    for row in (chosen := some(chance, data.rows, 0.02)):
        row[data.date] = wrong + row[data.date][10:]
    return f"Impossible {data.date}", len(chosen)


def extremes(chance: random.Random, data: Data) -> Planted:
    way = chance.choice([100, 1_000, 10_000, "nines"])
    for row in (chosen := some(chance, data.rows, 0.005)):
        row[data.measure] = 9_999_999 if way == "nines" else round(row[data.measure] * way, 2)
    return f"Extreme {data.measure}", len(chosen)


def gaps(chance: random.Random, data: Data) -> Planted:
    days = sorted({row[data.date][:10] for row in data.rows})
    length = max(2, int(len(days) * chance.uniform(0.04, 0.15)))
    start = chance.randrange(len(days) // 10, len(days) * 9 // 10 - length)
    lost = set(days[start : start + length])
    data.rows[:] = [row for row in data.rows if row[data.date][:10] not in lost]
    return f"Gaps in {data.date}", None


# Rows are removed first and copied last, so that one fault does not undo another.
KINDS = (gaps, spellings, orphans, impossible_dates, extremes, blanks, duplicates)


def write(data: Data, folder: Path) -> list[Path]:
    folder.mkdir()
    if data.is_csv:
        for name, rows in data.tables.items():
            with (folder / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
                writer = csv.DictWriter(file, list(rows[0]))
                writer.writeheader()
                writer.writerows(rows)
        return sorted(folder.iterdir())
    with closing(sqlite3.connect(folder / "data.db")) as db, db:
        for name, rows in data.tables.items():
            columns = [f'"{column}" {data.constraint(name, column)}' for column in rows[0]]
            db.execute(f'CREATE TABLE "{name}" ({", ".join(columns)})')
            marks = ", ".join("?" * len(columns))
            db.executemany(
                f'INSERT INTO "{name}" VALUES ({marks})', map(tuple, map(dict.values, rows))
            )
    return [folder / "data.db"]


def run(name: str, sources: list) -> tuple[Answer, float]:
    with closing(initialize_database(sources, Settings())) as database:
        started = time.monotonic()
        return analyse(Analysis(name), Profile(database)), time.monotonic() - started


def findings(data: Data, folder: Path) -> dict[str, int | None]:
    answer, _ = run("quality", write(data, folder))
    return {
        evidence.title.rpartition(" in ")[0].replace("Unreadable", "Impossible"): (
            evidence.result.total_rows
        )
        for evidence in answer.evidence[:-1]
    }


def score(shapes: str, seeds: range, folder: Path) -> None:
    planted, found, exact, false = Counter(), Counter(), 0, 0
    for seed in seeds:
        chance = random.Random(seed)
        data = make(shape := SHAPES[shapes][seed % len(SHAPES[shapes])], chance)
        case = f"seed {seed}, {shape.name}, {len(data.rows)} rows, csv={data.is_csv}"
        if clean := findings(data, folder / f"{seed}-clean"):
            false += 1
            print(f"{case}: in clean data, {clean}")
        kinds = sorted(chance.sample(KINDS, 3), key=KINDS.index)
        faults = [(kind.__name__, *kind(chance, data)) for kind in kinds]
        titles = findings(data, folder / f"{seed}-faulty")
        for kind, title, count in faults:
            planted[kind] += 1
            found[kind] += title in titles
            exact += title in titles and count in (None, titles[title])
            if title not in titles:
                print(f"{case}: missed {title} ({count}); found {titles}")
    for kind in planted:
        print(f"{kind:18} {found[kind]} of {planted[kind]}")
    print(f"Found {found.total()} of {planted.total()}, {exact} with the very number planted.")
    print(f"Clean data sets with a finding: {false} of {len(seeds)}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", choices=SHAPES, default="held-out")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cases", type=int, default=100)
    parser.add_argument("--overview", nargs="+", default=[], metavar="DATA")
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["AMA_HOME"] = folder
        for source in flags.overview:
            times = [f"/{name} {run(name, [source])[1]:.2f} s" for name in ("overview", "quality")]
            print(Path(source).name, *times)
        if not flags.overview:
            score(flags.shapes, range(flags.seed, flags.seed + flags.cases), Path(folder))


if __name__ == "__main__":
    main()

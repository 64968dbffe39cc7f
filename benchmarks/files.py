"""Open messy files as a user would, query each, and list those that give the wrong rows.

    python -m benchmarks.files CASES_FOLDER [PART_OF_A_FILE_NAME...]

Each line of cases.jsonl there has a `file`, and `sql` that gives `expect` if it is read right.
With `ask`, that question is put and a scripted model sends the query. With `policy`, a note on the
answer also passes; it is printed, since only a reader can tell whether it names the cause.
"""

import json
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.groq_mock import GroqMock, query, say
from tests.helpers import json_lines, run

STUBBORNNESS = 8


def rounded(rows):
    return [[round(c, 6) if isinstance(c, float) else c for c in row] for row in rows]


def judge(case, folder, mock):
    """The verdict, and what a reader needs to check it."""
    arguments = ["--db", folder / case["file"], "--json"]
    if "ask" in case:
        mock.script(query(case["sql"]), *[say("Here is the result.")] * STUBBORNNESS)
        done = run(*arguments, "--ask", case["ask"])
    else:
        done = run(*arguments, "--sql", case["sql"])
    if not done.stdout:
        return "failed", done.stderr
    answer = json_lines(done)[-1]
    rows, notes = answer.get("rows") or [], answer.get("notes") or []
    if rounded(rows) == rounded(case["expect"]):
        return "right", ""
    if case.get("policy") and notes:
        return "noted", " ".join(notes)
    return "failed", f"{rows or answer.get('text')}, not {case['expect']}\n{done.stderr}"


def main() -> None:
    folder, wanted = Path(sys.argv[1]), sys.argv[2:]
    cases = map(json.loads, (folder / "cases.jsonl").read_text("utf-8").splitlines())
    verdicts = Counter()
    with tempfile.TemporaryDirectory() as scratch, GroqMock() as mock:
        os.environ.update(
            AMA_HOME=scratch, AMA_MODEL="groq", GROQ_API_KEY=mock.key, GROQ_API_BASE=mock.url
        )
        for case in cases:
            if wanted and not any(part in case["file"] for part in wanted):
                continue
            verdict, details = judge(case, folder, mock)
            verdicts[verdict] += 1
            if verdict != "right":
                print(f"{verdict}: {case['file']}: {case['kind']}")
                print("", *details.strip().splitlines(), sep="\n  ", end="\n\n", flush=True)
    print(", ".join(f"{verdicts[verdict]} {verdict}" for verdict in ("right", "noted", "failed")))
    sys.exit(1 if verdicts["failed"] else 0)


if __name__ == "__main__":
    main()

import json
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
MAIN = [sys.executable, str(ROOT / "main.py")]
ENDLESS = (
    "WITH RECURSIVE n(i) AS (SELECT MIN(ProductID) FROM Products UNION ALL SELECT i + 1 FROM n) "
    "SELECT COUNT(*) FROM n"
)


def run(*arguments, typed="", command=MAIN, timeout=120):
    done = subprocess.run(
        [*command, *map(str, arguments)],
        input=typed,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=timeout,
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done


def json_lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def contents_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def disguised(sql, chance):
    padding = ["", " ", "\n", "/* SELECT; */", '-- it\'s a "read"\n', ";"]
    return "".join([*chance.choices(padding, k=2), sql, "\n", *chance.choices(padding, k=2)])

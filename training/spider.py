"""Conversations from Spider's and CoSQL's training sets."""

import json
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from sqlglot import exp

from agent_ama.meaning.data_model import DataModel
from agent_ama.sources.engine import sqlite_engine
from agent_ama.sources.query import Query
from agent_ama.sources.read_only import Database
from agent_ama.sources.restriction import Restriction
from agent_ama.support.text import spoken
from training.render import MARKERS, Conversation, Turn
from training.shorten import shorten

QUESTIONS, DIALOGUES, FEWEST_QUESTIONS = 14, 4, 8
MAX_DATABASE_BYTES = 5_000_000
HIDING_SHARE = 0.5


def databases(folder: Path, rng: random.Random) -> Iterator[tuple[Database, list[Conversation]]]:
    """Round the databases, again and again, until their questions are used up."""
    dialogues = _by_database(folder / "cosql.jsonl")
    left = {}
    for name, cases in sorted(_by_database(folder / "spider.jsonl").items()):
        path = folder / "db" / f"{name}.sqlite"
        if path.exists() and path.stat().st_size <= MAX_DATABASE_BYTES:
            rng.shuffle(dialogues[name])
            left[path] = _in_turn(path, cases, dialogues[name], rng)
    while left:
        for path in rng.sample(sorted(left), len(left)):
            if lot := next(left[path], None):
                yield lot
            else:
                del left[path]


def shortened(conversations: list[Conversation], model: DataModel) -> list[Conversation]:
    """Each as far as its queries can be put in the short form."""

    def short(turn: Turn) -> Turn | None:
        reply = turn.reply if turn.reply.startswith(MARKERS) else shorten(turn.reply, model)
        return replace(turn, reply=reply) if reply else None

    return list(filter(None, (list(takewhile(bool, map(short, one))) for one in conversations)))


def _in_turn(
    path: Path, cases: list[list[dict]], dialogues: list[list[dict]], rng: random.Random
) -> Iterator[tuple[Database, list[Conversation]]]:
    """The longer queries tend to come first: the plain model can already write the short ones."""
    with closing(Database(path.stem, sqlite_engine(path))) as whole:
        # Most questions come in two wordings.
        cases = list({case[0]["sql"]: case for case in rng.sample(cases, len(cases))}.values())
        asked = [turn for case in cases for turn in _restyled(case, whole)]
        columns = [(table.name, c.name) for table in whole.schema().tables for c in table.columns]
    asked.sort(key=lambda turn: -(rng.random() ** (1 / min(len(turn.reply), 150) ** 2)))
    while len(asked) >= FEWEST_QUESTIONS:
        chosen, asked = asked[:QUESTIONS], asked[QUESTIONS:]
        with closing(Database(path.stem, sqlite_engine(path))) as whole:
            talks = [list(_restyled(case[:4], whole)) for case in dialogues[:DIALOGUES]]
        del dialogues[:DIALOGUES]
        kept = [*chosen, *(turn for talk in talks for turn in talk)]
        may_hide = columns if rng.random() < HIDING_SHARE else []
        hidden, lacking = _column_to_hide(asked, kept, may_hide, rng)
        restriction = Restriction((), [hidden]) if hidden else None
        database = Database(path.stem, sqlite_engine(path), restriction=restriction)
        yield database, [[turn] for turn in (*chosen, *lacking)] + [t for t in talks if t]


def _by_database(path: Path) -> dict[str, list[list[dict]]]:
    found = defaultdict(list)
    for case in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
        if case.get("verdict", "correct") == "correct":
            found[case["db"]].append(case["turns"])
    return found


def _column_to_hide(
    spare: list[Turn], kept: list[Turn], columns: list[tuple[str, str]], rng: random.Random
) -> tuple[str, list[Turn]]:
    """A question that names a column becomes one to decline, once that column is gone."""
    for table, name in rng.sample(columns, len(columns)):
        words = spoken(name).lower()
        is_alone = sum(words in spoken(other).lower() for _, other in columns) == 1
        is_needed = any(name in turn.reply for turn in kept)
        if is_alone and not is_needed and not re.search("id|name|title|code", words):
            for turn in spare:
                if name in turn.reply and words in turn.question.lower():
                    return f"{table}.{name}", [Turn(turn.question, f"MISSING: {words}")]
    return "", []


def _restyled(turns: list[dict], database: Database) -> Iterator[Turn]:
    for turn in turns:
        query = Query.parse(turn["sql"], database.schema(), "sqlite")
        if "|" in turn["question"] or not (query and _rename(query)):
            return
        sql = query.render()
        found = database.probe(sql)
        if not (found and found.rows and any(found.rows[0])):  # Most often a misspelt value.
            return
        if not _filters_on_stored_values(sql, database):
            return
        yield Turn(re.sub(r" ([?,.])", r"\1", " ".join(turn["question"].split())), sql)


def _filters_on_stored_values(sql: str, database: Database) -> bool:
    """A gold query that copies a slip from its question would teach the model to."""
    query = Query.parse(sql, database.schema(), "sqlite")
    for equal in query.tree.find_all(exp.EQ):
        if equal.expression.is_string and (ref := query.column_ref(equal.this)):
            table, column = map(database.quote, ref)
            test = f"{column} = {database.literal(equal.expression.name)}"
            found = database.probe(f"SELECT 1 FROM {table} WHERE {test} LIMIT 1")
            if not (found and found.rows):
                return False
    return True


def _rename(query: Query) -> bool:
    """Names spelt as in the schema, and initials for T1 and T2. False if a name is unknown."""
    owners = [(column, query.owner(column)) for column in query.tree.find_all(exp.Column)]
    aliases = {}
    for select in query.selects():
        relations, taken = query.relations(select), []
        for relation in relations:
            if not relation.table:
                return False
            alias = "".join(word[0] for word in spoken(relation.table.name).lower().split())
            alias = alias[0] if alias in ("as", "in", "is", "on", "or", "to") else alias
            if alias in taken:
                alias = spoken(relation.table.name).replace(" ", "")[:3]
            taken.append(alias)
            alias += str(taken.count(alias)) if taken.count(alias) > 1 else ""
            aliases[id(relation.node)] = alias if relations[1:] else ""
    for column, owner in owners:
        stored = owner.table.column(column.name) if owner else None
        is_own = owner and owner.node.parent_select is column.parent_select
        if not owner and column.this.args.get("quoted"):
            column.replace(exp.Literal.string(column.name))
        elif not (is_own and (stored or column.is_star)):
            return False
        else:
            if stored:
                column.set("this", exp.to_identifier(stored.name))
            column.set("table", exp.to_identifier(aliases[id(owner.node)] or None))
    for node in list(query.tree.find_all(exp.Table)):
        alias = aliases.get(id(node))
        node.set("this", exp.to_identifier(query.stored(node).name))
        node.set("alias", exp.TableAlias(this=exp.to_identifier(alias)) if alias else None)
    return all(
        join.args.get("on") not in (None, exp.true()) for join in query.tree.find_all(exp.Join)
    )

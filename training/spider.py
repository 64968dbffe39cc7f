"""Conversations from Spider's and CoSQL's training sets, with their queries in our own style."""

import json
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from sqlglot import exp

from agent_ama.sources.engine import sqlite_engine
from agent_ama.sources.query import Query
from agent_ama.sources.read_only import Database
from agent_ama.sources.restriction import Restriction
from agent_ama.support.text import spoken
from training.render import Conversation, Turn

QUESTIONS, DIALOGUES = 11, 1


def databases(
    folder: Path, rng: random.Random, *, is_hard: bool
) -> Iterator[tuple[Database, list[Conversation]]]:
    questions, dialogues = (
        _by_database(folder / "spider.jsonl"),
        _by_database(folder / "cosql.jsonl"),
    )
    for name in rng.sample(sorted(questions), len(questions)):
        path = folder / "db" / f"{name}.sqlite"
        if not path.exists() or path.stat().st_size > 2_000_000:
            continue
        whole = Database(name, sqlite_engine(path))
        asked = [turn for case in questions[name] for turn in _restyled(case, whole)]
        # Most questions come in two wordings, and the plain model can already do the short ones.
        asked = list({turn.reply: turn for turn in rng.sample(asked, len(asked))}.values())
        asked.sort(key=lambda turn: rng.random() ** (1 / min(len(turn.reply), 200) ** 3))
        if is_hard:
            asked.sort(key=lambda turn: " JOIN " in turn.reply or turn.reply.count("SELECT") > 1)
        talks = rng.sample(dialogues[name], min(DIALOGUES, len(dialogues[name])))
        talks = [list(_restyled(case, whole))[:3] for case in talks]
        hidden, lacking = _column_to_hide(asked[:-QUESTIONS], asked[-QUESTIONS:], whole, rng)
        whole.close()
        if len(asked) > QUESTIONS and (not is_hard or " JOIN " in asked[-3].reply):
            restriction = Restriction((), [hidden]) if hidden else None
            chosen = [[turn] for turn in (*asked[-QUESTIONS:], *lacking)]
            yield Database(name, sqlite_engine(path), restriction=restriction), chosen + talks


def _by_database(path: Path) -> dict[str, list[list[dict]]]:
    found = defaultdict(list)
    for case in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
        if case.get("verdict", "correct") == "correct":
            found[case["db"]].append(case["turns"])
    return found


def _column_to_hide(
    spare: list[Turn], kept: list[Turn], database: Database, rng: random.Random
) -> tuple[str, list[Turn]]:
    """A question that names a column becomes one to decline, once that column is gone."""
    columns = [(table, c.name) for table in database.schema().tables for c in table.columns]
    for table, name in rng.sample(columns, len(columns)):
        words = spoken(name).lower()
        is_alone = sum(words in spoken(other).lower() for _, other in columns) == 1
        is_needed = any(name in turn.reply for turn in kept)
        if is_alone and not is_needed and not re.search("id|name|title|code", words):
            for turn in spare:
                if name in turn.reply and words in turn.question.lower():
                    return f"{table.name}.{name}", [Turn(turn.question, f"MISSING: {words}")]
    return "", []


def _restyled(turns: list[dict], database: Database) -> Iterator[Turn]:
    for turn in turns:
        query = Query.parse(turn["sql"], database.schema(), "sqlite")
        if "|" in turn["question"] or not (query and _rename(query)):
            return
        if isinstance(query.tree, exp.Select):
            _show_and_sort(query.tree)
        sql = re.sub(r"NOT ([\w.]+) (IN|LIKE|BETWEEN) ", r"\1 NOT \2 ", query.render())
        sql = re.sub(r"NOT ([\w.]+) IS NULL", r"\1 IS NOT NULL", sql).replace(" <> ", " != ")
        sql = re.sub(r"((?:FROM|JOIN) \S+) AS ", r"\1 ", sql).replace(" ASC", "")
        found = database.probe(sql)
        if not (found and found.rows and any(found.rows[0])):  # Most often a misspelt value.
            return
        yield Turn(" ".join(turn["question"].split()), sql)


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


def _show_and_sort(select: exp.Select) -> None:
    """The user sees what the rows are ranked by, and the largest group first."""
    if select.args.get("group"):
        select.set("expressions", sorted(select.selects, key=lambda e: bool(e.find(exp.AggFunc))))
    if order := select.args.get("order"):
        key = order.expressions[0].this
        is_shown = key in select.selects or select.is_star or select.args.get("distinct")
        if select.args.get("limit") and not is_shown:
            select.select(key.copy(), copy=False)
    elif select.args.get("group") and (
        totals := [e for e in select.selects if e.find(exp.AggFunc)]
    ):
        select.order_by(f"{totals[0].sql('sqlite')} DESC", dialect="sqlite", copy=False)

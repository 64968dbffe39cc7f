"""A theme, made into a database: a flat sheet, or a table of facts with look-up tables."""

import random
import re
from dataclasses import dataclass
from datetime import date, timedelta

from agent_ama.sources.read_only import Database
from agent_ama.support.text import spoken
from training.tables import Table, filled

_STYLES = {
    "as written": lambda header: header,
    "capitals": str.upper,
    "snake": lambda header: "_".join(_words(header)),
    "pascal": lambda header: "".join(word.title() for word in _words(header)),
}
_CLUTTER = (
    ("Notes", "call back,see email,checked,duplicate?,ok?"),
    ("Entered By", "first"),
    ("Batch Ref", "X#"),
    ("Src System", "legacy,new"),
    ("Row Version", "1..4"),
)


def _words(header: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", header.lower().replace("#", " no").replace("%", " pct"))


@dataclass(frozen=True)
class Column:
    """In SQL it is a mark, until `Dataset.resolved` knows whether it needs its table's alias."""

    role: str
    table: str
    name: str
    spoken: tuple[str, ...]
    kind: str

    def __str__(self) -> str:
        return f"«{self.table}|{self.name}»"


class Dataset:
    def __init__(self, theme: str, engine: str, rng: random.Random) -> None:
        heading, *lines = (
            [part.strip() for part in line.split(" | ")] for line in theme.splitlines()
        )
        self.row, self.lacking = heading[0].removeprefix("= "), heading[2].split(", ")
        self.dialect = "duckdb" if engine == "csv" else engine
        is_flat = engine == "csv" or (engine == "sqlite" and rng.random() < 0.5)
        tidy = ["snake"] if engine == "postgres" else ["snake", "snake", "pascal"]
        style = _STYLES[rng.choice(["as written"] * 5 + list(_STYLES) if is_flat else tidy)]
        self.table_name = "_".join(_words(rng.choice(heading[1].split(", "))))
        first = date(rng.randint(2019, 2025), rng.choice((1, 1, 4, 7)), 1)
        self.span = first, first + timedelta(rng.choice((364, 540, 729, 1000)))
        self.columns: list[Column] = []
        self._joins: dict[str, tuple[str, str]] = {}
        specs: dict[str, list[tuple[str, str]]] = {self.table_name: []}
        if not is_flat:
            specs[self.table_name].append((style(rng.choice(("id", f"{self.row} id"))), "id"))
        owner = self.table_name
        for role, headers, words, kind in lines:
            header, said = rng.choice(headers.split(", ")), tuple(words.split(", "))
            if role not in ("date", "end", "flag", "key") and re.fullmatch(
                r"[A-Za-z ]{5,}", header
            ):
                said += (
                    (spoken(header).lower(),)
                    if header.split()[-1] not in ("By", "To", "Via")
                    else ()
                )
            if role == "who" and not is_flat:
                owner = style(said[0] + rng.choice(("", "s")))
                link = style(f"{said[0]} id")
                self._joins[owner] = link, rng.choice((style("id"), link))
                specs[owner] = [(self._joins[owner][1], "id")]
                specs[self.table_name].append((link, f">{owner}"))
                header = rng.choice(("name", f"{said[0]} name"))
            if kind == "flag":
                kind = rng.choice(("Yes,No", "Y,N") if is_flat else ("bool", "bool", "Y,N"))
            if role == "key" and style(header) in dict(specs[self.table_name]):
                header += " code"
            table = owner if role in ("who", "of") else self.table_name
            self.columns.append(Column(role, table, style(header), said, kind))
            specs[table].append((style(header), kind))
        for header, kind in rng.sample(_CLUTTER, rng.randint(0, 2)):
            specs[self.table_name].insert(rng.randint(2, 6), (style(header), kind))
        self.tables = [
            Table(name, 240 if name == self.table_name else 9, specs[name])
            for name in reversed(specs)
        ]
        self.rows = filled(self.tables, self.span, rng)

    def having(self, *roles: str) -> list[Column]:
        return [column for column in self.columns if column.role in roles]

    def values(self, column: Column) -> list[str]:
        table = next(table for table in self.tables if table.name == column.table)
        position = [name for name, _ in table.columns].index(column.name)
        return sorted({row[position] for row in self.rows[table.name]})

    def truths(self, flag: Column) -> list[str]:
        if flag.kind != "bool":
            return [f"'{word}'" for word in flag.kind.split(",")]
        return ["1", "0"] if self.dialect == "sqlite" else ["TRUE", "FALSE"]

    def resolved(self, sql: str, database: Database) -> str:
        """Each SELECT joins just the tables that its columns are in."""
        sql = re.sub(r"\[\[(.*?)\]\]", lambda scope: self.resolved(scope[1], database), sql)
        quote, facts = database.quote, self.table_name
        used = list(dict.fromkeys(re.findall(r"«([^|»]+)\|", sql)))
        aliases: dict[str, str] = {}
        source = quote(facts)
        for table in [facts, *(table for table in used if table != facts)]:
            letter = table[0].lower()
            aliases[table] = letter + ("2" if letter in aliases.values() else "")
            if table != facts:
                link, key = map(quote, self._joins[table])
                source += f" {aliases[facts]}" if len(aliases) == 2 else ""
                source += f" JOIN {quote(table)} {aliases[table]}"
                source += f" ON {aliases[facts]}.{link} = {aliases[table]}.{key}"
        prefix = {
            table: f"{alias}." if len(aliases) > 1 else "" for table, alias in aliases.items()
        }
        sql = re.sub(r"«([^|»]+)\|(.*?)»", lambda mark: prefix[mark[1]] + quote(mark[2]), sql)
        return sql.replace("«from»", source).replace("«all»", f"{prefix[facts]}*")

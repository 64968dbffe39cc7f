"""Say in plain words what a query counted, filtered and sorted. It is read off the SQL alone."""

import re

from sqlglot import exp

from agent_ama.sources.query import Query, conjuncts
from agent_ama.sources.schema import Table
from agent_ama.support.text import listed, plural, singular, spoken

_INFIX: dict[type[exp.Expr], str] = {
    exp.EQ: "is", exp.NEQ: "is not", exp.GT: "is over", exp.GTE: "is at least",
    exp.LT: "is under", exp.LTE: "is at most", exp.And: "and", exp.Or: "or",
    exp.Add: "+", exp.Sub: "-", exp.Mul: "times", exp.Div: "divided by", exp.Mod: "modulo",
}  # fmt: skip
_INFIX_FOR_DATES: dict[type[exp.Expr], str] = {
    exp.GT: "is after", exp.GTE: "is on or after", exp.LT: "is before", exp.LTE: "is on or before",
}  # fmt: skip
_TOTALS: dict[type[exp.Expr], str] = {
    exp.Sum: "total", exp.Avg: "average", exp.Min: "lowest", exp.Max: "highest",
    exp.GroupConcat: "list of", exp.Length: "length of", exp.Abs: "size of",
}  # fmt: skip
_SET_OPERATIONS: dict[type[exp.Expr], str] = {
    exp.Union: "together with", exp.Intersect: "that is also among", exp.Except: "leaving out",
}  # fmt: skip
# These change how a value is written, not which value it is.
_TRANSPARENT = (exp.Alias, exp.Cast, exp.Round, exp.Lower, exp.Upper, exp.Trim, exp.Nullif,
                exp.TsOrDsToTimestamp, exp.TsOrDsToDate,
                exp.Collate, exp.Escape)  # fmt: skip
_DATE_PARTS = {
    "%Y": "year",
    "%m": "month",
    "%d": "day",
    "%Y-%m": "month",
    "%w": "weekday",
    "%H": "hour",
}
_VAGUE_NAMES = {"name", "id", "title", "code", "type", "description", "date"}


def how(query: Query) -> str:
    try:
        text = Describer(query).rows(query.tree)
    except RecursionError:
        return "A query too deeply nested to put into words."
    return f"{text[0].upper()}{text[1:]}."


class Describer:
    def __init__(self, query: Query) -> None:
        self._query = query
        self._open_ctes: set[str] = set()

    def rows(self, node: exp.Expr) -> str:
        node = node.unnest()
        if isinstance(node, exp.SetOperation):
            joiner = _SET_OPERATIONS[type(node)]
            parts = [f"{self.rows(node.this)}; {joiner} {self.rows(node.expression)}"]
        elif isinstance(node, exp.Select):
            parts = self._select(node)
        else:
            parts = [self.value(node)]
        return ", ".join(parts + self._ranking(node))

    def _select(self, select: exp.Select) -> list[str]:
        shown = listed(list(dict.fromkeys(self.value(output) for output in select.selects)))
        relations = listed(
            [self._relation(s.node, s.subquery) for s in self._query.relations(select)]
        )
        parts = [f"{shown} from {relations}" if relations else shown]
        joins = select.args.get("joins") or ()
        if any(join.side for join in joins):
            parts.append("keeping rows with no match")
        terms = [term for join in joins for term in conjuncts(join.args.get("on"))]
        terms += conjuncts(select.args.get("where"))
        terms = [term for term in terms if not self._goes_without_saying(term)]
        if terms:
            parts.append("where " + " and ".join(map(self._term, terms)))
        if group := select.args.get("group"):
            keys = dict.fromkeys(self.value(self._query.definition(k)) for k in group.expressions)
            parts.append("for each " + listed(list(keys)))
        if having := select.args.get("having"):
            parts.append("only where " + self.value(having.this))
        return [*parts, "without repeats"] if select.args.get("distinct") else parts

    def _goes_without_saying(self, term: exp.Expr) -> bool:
        """A join of two tables on their key. Any other pairing of columns is a filter."""
        if not isinstance(term, exp.EQ):
            return isinstance(term, exp.Boolean)
        one, other = self._query.column_ref(term.this), self._query.column_ref(term.expression)
        if not (one and other) or one[0] == other[0]:
            return False
        tables = [self._query.schema.table(ref[0]) for ref in (one, other)]
        keys = {(table.name, key) for table in tables if table for key in table.primary_key}
        return bool(keys & {one, other}) or one[1].lower().endswith("id")

    def _term(self, term: exp.Expr) -> str:
        return f"({self.value(term)})" if isinstance(term, exp.Or) else self.value(term)

    def _relation(self, node: exp.Expr, subquery: exp.Query | None) -> str:
        if not subquery or node.name in self._open_ctes:
            table = self._query.stored(node)
            if table and self._is_joined_to_itself(node):
                return f"{table.name} (as {node.alias_or_name})"
            return table.name if table else node.name or "a list"
        self._open_ctes.add(node.name or "(")
        text = f"({self.rows(subquery)})"
        self._open_ctes.discard(node.name or "(")
        return text

    def _is_joined_to_itself(self, table: exp.Expr) -> bool:
        select = table.find_ancestor(exp.Select)
        relations = self._query.relations(select) if select else []
        return sum(relation.node.name.lower() == table.name.lower() for relation in relations) > 1

    def _ranking(self, node: exp.Expr) -> list[str]:
        parts = []
        if order := node.args.get("order"):
            parts.append(", then ".join(map(self._sort_key, order.expressions)))
        if offset := node.args.get("offset"):
            parts.append(f"skipping {self.value(offset.expression)}")
        if (limit := node.args.get("limit")) and limit.expression:
            count = self.value(limit.expression)
            parts.append("first row only" if count == "1" else f"first {count} rows only")
        return parts

    def _sort_key(self, ordered: exp.Expr) -> str:
        meaning = self._query.definition(ordered.this)
        key = f"column {meaning.name}" if meaning.is_int else self.value(meaning)
        descending = bool(ordered.args.get("desc"))
        if re.search(r"\b(name|title)$", key):
            return f"by {key} from {'Z to A' if descending else 'A to Z'}"
        ends = ("earliest", "latest") if key.endswith("date") else ("lowest", "highest")
        return f"{ends[descending]} {key} first"

    def value(self, node: exp.Expr) -> str:
        if node.is_star and not isinstance(node, exp.Query):
            return "all details"
        if isinstance(node, exp.Column):
            return self._column(node)
        if isinstance(node, exp.Query):
            return f"({self.rows(node)})"
        if isinstance(node, _TRANSPARENT):
            return self.value(node.this)
        if isinstance(node, exp.Predicate | exp.Not | exp.Connector):
            return self._condition(node)
        if isinstance(node, exp.Sum | exp.Avg | exp.Count) and (only := _only_case(node.this)):
            plain = type(node)(this=only.args["true"].copy())
            plain.parent = node.parent  # So that its column can be traced to a table.
            return f"{self.value(plain)} where {self.value(only.this)}"
        if isinstance(node, exp.Count):
            return self._count(node)
        if type(node) in _TOTALS:
            inner = self.value(node.this)
            return (
                inner if inner.startswith(_TOTALS[type(node)]) else f"{_TOTALS[type(node)]} {inner}"
            )
        return self._calculation(node)

    def _calculation(self, node: exp.Expr) -> str:
        if isinstance(node, exp.Literal):
            return f"'{node.name.strip()}'" if node.is_string else node.name
        if isinstance(node, exp.Paren):
            return f"({self.value(node.this)})"
        if isinstance(node, exp.Mul) and node.expression.name == "1.0":
            return self.value(node.this)
        if type(node) in _INFIX:
            return f"{self.value(node.this)} {_INFIX[type(node)]} {self.value(node.expression)}"
        if isinstance(node, exp.Neg):
            return f"-{self.value(node.this)}"
        if isinstance(node, exp.Coalesce) and node.expressions:
            return f"{self.value(node.this)} (or {self.value(node.expressions[0])} if blank)"
        if isinstance(node, exp.Filter):
            return f"{self.value(node.this)} where {self.value(node.expression.this)}"
        if isinstance(node, exp.Date | exp.Datetime) and node.this and node.this.name == "now":
            shifts = [part.name for part in node.iter_expressions() if part is not node.this]
            return f"today ({', '.join(shifts)})" if shifts else "today"
        if isinstance(node, exp.Distinct):
            return "different " + listed([self.value(part) for part in node.expressions])
        if isinstance(node, exp.TimeToStr) and (part := _DATE_PARTS.get(node.args["format"].name)):
            return f"{part} of {self.value(node.this)}"
        if isinstance(node, exp.Extract):
            return f"{node.name.lower()} of {self.value(node.expression)}"
        if isinstance(node, exp.DateTrunc | exp.TimestampTrunc):
            return f"{node.text('unit').lower()} of {self.value(node.this)}"
        if isinstance(node, exp.Interval):
            return f"{node.name} {node.text('unit').lower()}".strip()
        if isinstance(node, exp.DPipe):
            return listed([self.value(p) for p in node.flatten() if not p.is_string]) or "text"
        if isinstance(node, exp.Case):
            cases = [
                f"{self.value(b.args['true'])} if {self.value(b.this)}" for b in node.args["ifs"]
            ]
            otherwise = [f"otherwise {self.value(d)}" for d in [node.args.get("default")] if d]
            subject = f"by {self.value(node.this)}: " if node.this else ""
            return f"({subject}{', '.join(cases + otherwise)})"
        if isinstance(node, exp.Window):
            within = listed([self.value(key) for key in node.args.get("partition_by") or ()])
            rules = [f"within each {within}" if within else "across rows", *self._ranking(node)]
            return f"{self.value(node.this)} ({', '.join(rules)})"
        name = spoken(node.name if isinstance(node, exp.Anonymous) else type(node).__name__)
        parts = [self.value(part) for part in node.iter_expressions()]
        return f"{name} of {listed(parts)}" if parts else node.name or name

    def _column(self, column: exp.Column) -> str:
        name, ref = spoken(column.name), self._query.column_ref(column)
        if self._query.definition(column) is not column and not self._query.owner(column):
            return self.value(self._query.definition(column))
        if not ref:
            return name
        if (
            (owner := self._query.owner(column))
            and owner.table
            and self._is_joined_to_itself(owner.node)
        ):
            return f"{owner.alias}'s {name}"
        shared = sum(bool(table.column(ref[1])) for table in self._query.tables()) > 1
        thing = singular(spoken(ref[0].rpartition(".")[2]))
        is_vague = name in _VAGUE_NAMES or (shared and not name.endswith("id"))
        return (
            f"{thing} {name}" if is_vague and thing not in name and thing.count(" ") < 2 else name
        )

    def _count(self, count: exp.Count) -> str:
        select = count.find_ancestor(exp.Select)
        grain = self._grain(select) if select else None
        if count.this and not count.this.is_star and not isinstance(count.this, exp.Literal):
            if grain and self._query.column_ref(count.this) == (grain.name, *grain.primary_key):
                return f"number of {plural(grain.name)}"
            return f"number of {self.value(count.this)} values"
        outer = select and any(join.side for join in select.args.get("joins") or ())
        return f"number of {plural(grain.name) if grain and not outer else 'rows'}"

    def _grain(self, select: exp.Select) -> Table | None:
        """A join has one row for each row of the table that points at all the others."""
        relations = self._query.relations(select)
        names = {relation.table.name for relation in relations if relation.table}
        finest = names - {
            k.parent for k in self._query.schema.foreign_keys if k.table in names - {k.parent}
        }
        known = len(finest) == 1 and len(names) == len(relations)
        return self._query.schema.table(finest.pop()) if known else None

    def _condition(self, node: exp.Expr, negated: bool = False) -> str:
        negated ^= bool(node.args.get("negate"))
        verb = "is not" if negated else "is"
        if isinstance(node, exp.Not):
            return self._condition(node.this.unnest(), not negated)
        if isinstance(node, exp.Exists):
            return f"there is {'no' if negated else 'some'} ({self.rows(node.this)})"
        if isinstance(node, exp.Is):
            other = (
                "blank" if isinstance(node.expression, exp.Null) else self.value(node.expression)
            )
            return f"{self.value(node.this)} {verb} {other}"
        if isinstance(node, exp.In):
            options = [self.value(o) for o in node.expressions or [node.args.get("query")] if o]
            verb += "" if node.expressions else " among"
            return f"{self.value(node.this)} {verb} {listed(options, 'or')}"
        if isinstance(node, exp.Between):
            low, high = self.value(node.args["low"]), self.value(node.args["high"])
            return f"{self.value(node.this)} {verb} from {low} to {high}"
        if isinstance(node, exp.Like | exp.ILike) and node.expression.is_string:
            return f"{self.value(node.this)} {_pattern(node.expression.name, negated)}"
        if isinstance(node, exp.Binary):
            is_date = (
                re.match(r"'\d{4}-\d\d", self.value(node.expression))
                and type(node) in _INFIX_FOR_DATES
            )
            word = (_INFIX_FOR_DATES if is_date else _INFIX).get(type(node), "matches")
            text = f"{self.value(node.this)} {word} {self.value(node.expression)}"
        else:
            text = self._calculation(node) if isinstance(node, exp.Predicate) else self.value(node)
        return f"not ({text})" if negated else text


def _only_case(node: exp.Expr | None) -> exp.Expr | None:
    """The branch of `CASE WHEN test THEN value END`, which picks rows for a total."""
    is_plain = isinstance(node, exp.Case) and not node.this and not node.args.get("default")
    branches: list[exp.Expr] = node.args["ifs"] if node and is_plain else []
    return branches[0] if len(branches) == 1 else None


def _pattern(pattern: str, negated: bool) -> str:
    core = pattern.strip("%")
    shapes = {(True, True): "contain", (False, True): "start with", (True, False): "end with"}
    verb = shapes.get((pattern.startswith("%"), pattern.endswith("%")), "look like")
    if "%" in core:
        verb, core = "look like", pattern
    first, _, rest = verb.partition(" ")
    return f"does not {verb} '{core}'" if negated else f"{f'{first}s {rest}'.strip()} '{core}'"

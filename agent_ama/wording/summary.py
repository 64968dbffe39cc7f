"""A sentence and a heading built from the rows alone, so that they cannot say what those do not."""

import re

from sqlglot import exp

from agent_ama.events import Result
from agent_ama.sources.listings import list_tables
from agent_ama.sources.query import Query
from agent_ama.sources.schema import Schema
from agent_ama.support.text import NAMING_WORDS, counted, listed, stems
from agent_ama.wording import dates
from agent_ama.wording.aggregates import WORDS, counts_if, picked
from agent_ama.wording.cells import show_column, show_in_sentence
from agent_ama.wording.describer import Describer
from agent_ama.wording.heading import heading
from agent_ama.wording.names import words
from agent_ama.wording.phrase import capitalised

MAX_NAMED_ROWS = 5
MAX_NAMED_COLUMNS = 4
MAX_LABEL_CHARACTERS = 60
MAX_NAMED_TABLES = 30
_NOT_A_NOUN = re.compile(r"^(is|has|was|can) |[^e]ed$| (at|on|to|by|in|via)$")


def summarise(result: Result, query: Query | None) -> str:
    # A value such as "Acme Inc." brings its own full stop.
    return re.sub(r"(?<!\.)\.\.$", ".", _sentence(result, query))


def _sentence(result: Result, query: Query | None) -> str:
    if result.sql is None and not result.code:
        return _summarise_shape(result)
    if not result.rows:
        return "Nothing in the data matches that."
    labels = column_labels(result, query)
    if result.total_rows == 1 and len(result.columns) <= MAX_NAMED_COLUMNS:
        if all(cell is None for cell in result.rows[0]):
            return "The data has no value for that."
        facts = list(
            zip(labels, map(show_in_sentence, result.columns, result.rows[0]), strict=True)
        )
        if labels == _noun_phrases(result, query) and not any(map(_NOT_A_NOUN.search, labels)):
            return capitalised(listed([f"the {label} is {value}" for label, value in facts])) + "."
        return capitalised("; ".join(f"{label}: {value}" for label, value in facts)) + "."
    count = f"{result.total_rows:,}" if result.total_rows else f"more than {len(result.rows):,}"
    found = f"I found {count} row{'' if result.total_rows == 1 else 's'}"
    if not (telling := _telling_columns(result)):
        return f"{found}."
    labels[telling[0]] = column_labels(result, query, prefer_aliases=True)[telling[0]]
    is_whole = result.total_rows == len(result.rows) <= MAX_NAMED_ROWS
    named = _rows(result, labels, telling)[: MAX_NAMED_ROWS if is_whole else 3]
    has_commas = any(", " in name for name in named)
    names = "; ".join(named) if has_commas else listed(named)
    return f"{found}{':' if is_whole else ', starting with'} {names}."


def _rows(result: Result, labels: list[str], telling: list[int]) -> list[str]:
    """The first row says what each figure is; a name speaks for itself."""
    texts: list[str] = []
    for name, *rest in zip(*(_cells(result, position) for position in telling), strict=True):
        if not texts and not any(character.isalpha() for character in name):
            name = f"{labels[telling[0]]} {name}"
        if not texts or len(rest) > 1:
            rest = [f"{labels[p]}: {value}" for p, value in zip(telling[1:], rest, strict=True)]
        texts.append(f"{name} ({', '.join(rest)})" if rest else name)
    return texts


def _cells(result: Result, position: int) -> list[str]:
    """Figures are written as in the table."""
    column, cells = result.columns[position], [row[position] for row in result.rows]
    pairs = list(zip(cells, show_column(column, cells), strict=True))[:MAX_NAMED_ROWS]
    return [
        text if isinstance(c, int | float) else show_in_sentence(column, c) for c, text in pairs
    ]


def _telling_columns(result: Result) -> list[int]:
    """All of a narrow row, its name first. Of a wide row only the name, if it has one."""
    everything = list(range(len(result.columns)))
    texts = [p for p in everything if any(isinstance(row[p], str) for row in result.rows[:3])]
    names = [p for p in texts if stems(result.columns[p]) & NAMING_WORDS]
    if len(everything) > 3:
        return names[:1] or [p for p in texts if p == 0]
    return list(dict.fromkeys([*texts[:1], *everything]))


def cut_notice(result: Result) -> list[str]:
    notices = ["Very long values are cut short."] if result.cells_cut else []
    if result.rows_cut:
        total = f" of {result.total_rows:,}" if result.total_rows else "; there are more"
        notices.append(f"This result is cut to its first {len(result.rows):,} rows{total}.")
    return notices


def _outputs(result: Result, query: Query | None) -> list[exp.Expr]:
    """What each column computes, if that is one thing: a union's first query is not all of it."""
    outputs = query.outputs() if query and not isinstance(query.tree, exp.Union) else None
    return outputs if outputs and len(outputs) == len(result.columns) else []


def _noun_phrases(result: Result, query: Query | None) -> list[str]:
    """For each column, the words that can follow "the"; empty where there are none so plain."""
    outputs = _outputs(result, query)
    if not (query and outputs):
        return [""] * len(result.columns)
    describer = Describer(query)
    phrases = [_noun_phrase(describer, output) for output in outputs]
    return [phrase if phrases.count(phrase) == 1 else "" for phrase in phrases]


def _noun_phrase(describer: Describer, output: exp.Expr) -> str:
    scope = describer.scope
    node = scope.definition(output)
    if isinstance(node, exp.Round):
        node = scope.definition(node.this)
    subject: exp.Expr | None = node
    if found := dates.part(node):
        subject = found[1]
    elif isinstance(node, exp.Count | exp.Sum | exp.Avg) and (counts_if(node) or picked(node)):
        return ""
    elif isinstance(node, exp.Count) and isinstance(node.this, exp.Distinct):
        subject = node.this.expressions[0] if len(node.this.expressions) == 1 else node
    elif isinstance(node, exp.Count):
        subject = None if isinstance(node.this, exp.Star | exp.Literal) else node.this
    elif type(node) in WORDS:
        subject = node.this
    if subject:
        stored = scope.definition(subject)
        owner = scope.owner(stored)
        if not (owner and owner.table and stored.name.lower() == subject.name.lower()):
            return ""
    phrase = describer.value(node)
    return phrase if len(phrase) <= MAX_LABEL_CHARACTERS else ""


def column_labels(
    result: Result, query: Query | None, *, prefer_aliases: bool = False
) -> list[str]:
    """From what each column computes, where that is plain; else the model's word for it."""
    outputs = _outputs(result, query)
    if not (query and outputs):
        return [words(column) for column in result.columns]
    describer, labels = Describer(query), []
    names = [output.alias_or_name for output in outputs]
    for output, phrase in zip(outputs, _noun_phrases(result, query), strict=True):
        is_named = isinstance(output, exp.Alias | exp.Column) and len(output.alias_or_name) > 2
        is_coined = bool(output.alias) or not describer.scope.declared_type(output)
        if is_named and (not phrase or (prefer_aliases and is_coined)):
            phrase = words(output.alias_or_name)
        name = words(output.alias_or_name)
        is_clear = (
            not stems(name) & {*NAMING_WORDS, "id"} and names.count(output.alias_or_name) == 1
        )
        if prefer_aliases and is_clear and phrase.endswith(f"'s {name}"):
            phrase = name
        labels.append(phrase or _last_resort(describer, output))
    return labels


def _last_resort(describer: Describer, output: exp.Expr) -> str:
    node = output.unalias()
    if isinstance(node, exp.DateTrunc | exp.TimestampTrunc):
        return describer.value(node).removeprefix("start of the ").partition(" of ")[0]
    phrase = describer.value(node.this if isinstance(node, exp.Round) else node)
    return phrase if len(phrase) <= MAX_LABEL_CHARACTERS else words(output.alias or "result")


def _summarise_shape(result: Result) -> str:
    if not _lists_tables(result):
        tables = list(dict.fromkeys(str(row[0]) for row in result.rows))
        verb = "has" if len(tables) == 1 else "have"
        named = listed(tables) if len(tables) <= MAX_NAMED_TABLES else counted(len(tables), "table")
        return f"{named} {verb} {counted(len(result.rows), 'column')}."
    tables, views = ([str(r[0]) for r in result.rows if r[1] == kind] for kind in ("table", "view"))
    names = f": {listed(tables)}" if 0 < len(tables) <= MAX_NAMED_TABLES else ""
    also = f" It also has {counted(len(views), 'view')}." if views else ""
    return f"The database has {counted(len(tables), 'table')}{names}.{also}"


def _lists_tables(result: Result) -> bool:
    return result.columns == list_tables(Schema(())).columns


def title(result: Result, query: Query | None) -> str:
    """A short heading for one result among several, such as "Revenue by month, 2017"."""
    if result.sql is None and not result.code:
        return "Tables" if _lists_tables(result) else "Columns"
    labels = column_labels(result, query, prefer_aliases=True)
    return heading(result, query, labels, _outputs(result, query))

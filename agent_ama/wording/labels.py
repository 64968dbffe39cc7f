"""What to call each column of a result, on a chart, in a heading or in a sentence."""

from sqlglot import exp

from agent_ama.events import Result
from agent_ama.meaning.aggregation import counts_if, picked
from agent_ama.meaning.date_parts import part_of
from agent_ama.sources.query import Query
from agent_ama.support.text import NAMING_WORDS, pluralised, stems, words
from agent_ama.vocabulary.names import name_hints
from agent_ama.wording.aggregates import WORDS
from agent_ama.wording.describer import Describer

MAX_LABEL_CHARACTERS = 60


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
    if found := part_of(node):
        subject = found[1]
    elif isinstance(node, exp.Count | exp.Sum | exp.Avg) and (counts_if(node) or picked(node.this)):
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
        # "Order Date" and `avg_mrr` read as "order date" and "average MRR".
        if prefer_aliases and phrase == name and (not is_coined or name.islower()):
            hints = name_hints(name)
            phrase = name if hints.currency or hints.is_percent else hints.plain
        labels.append(phrase or _last_resort(describer, output))
    for at, field in enumerate(result.shape.fields if result.shape else ()):
        # The data model knows that the rows of `human_resources` are employees.
        if isinstance(outputs[at], exp.Count) and field.operation == "count" and field.subject:
            labels[at] = labels[at] if field.filters else f"number of {pluralised(field.subject)}"
    return labels


def _last_resort(describer: Describer, output: exp.Expr) -> str:
    node = output.unalias()
    if isinstance(node, exp.DateTrunc | exp.TimestampTrunc):
        return describer.value(node).removeprefix("start of the ").partition(" of ")[0]
    phrase = describer.value(node.this if isinstance(node, exp.Round) else node)
    return phrase if len(phrase) <= MAX_LABEL_CHARACTERS else words(output.alias or "result")

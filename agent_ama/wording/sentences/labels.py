"""What to call each column of a result, on a chart, in a heading or in a sentence."""

from sqlglot import exp

from agent_ama.events import Result
from agent_ama.meaning.aggregation import counts_if, picked
from agent_ama.meaning.date_parts import part_of
from agent_ama.shape import Field
from agent_ama.sources.query import Query
from agent_ama.support.text import NAMING_WORDS, stems, words
from agent_ama.vocabulary.names import name_hints
from agent_ama.wording.aggregates import WORDS
from agent_ama.wording.describer import Describer
from agent_ama.wording.sentences.figures import name_of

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
    fields = result.shape.fields if result.shape and prefer_aliases else ()
    own = list(map(_name_by_its_shape, fields))
    for at, name in enumerate(own):
        has_a_name = isinstance(outputs[at], exp.Alias | exp.Column) and len(names[at]) > 2
        labels[at] = name if name and not has_a_name and own.count(name) == 1 else labels[at]
    return labels


def _name_by_its_shape(field: Field) -> str:
    """The data model knows that quantity × price is revenue, and that a row is an employee."""
    if field.role == "period" and field.operation == "other":
        return field.grain.partition(" ")[0]
    is_of_all = field.operation == "share" and field.parts[1].operation == "overall"
    is_plain = field.operation == "ratio" or (field.operation in ("count", "sum") and field.subject)
    return name_of(field) if (is_plain or is_of_all) and not field.filters else ""


def _last_resort(describer: Describer, output: exp.Expr) -> str:
    node = output.unalias()
    if isinstance(node, exp.DateTrunc | exp.TimestampTrunc):
        return describer.value(node).removeprefix("start of the ").partition(" of ")[0]
    phrase = describer.value(node.this if isinstance(node, exp.Round) else node)
    return phrase if len(phrase) <= MAX_LABEL_CHARACTERS else words(output.alias or "result")

"""Any expression of a query as a noun phrase or a condition, leaving out nothing that matters."""

from sqlglot import exp

from agent_ama.meaning.scope import Scope, is_star
from agent_ama.sources.query import Query
from agent_ama.support.text import listed, spoken
from agent_ama.wording import aggregates, arithmetic, clauses, conditions, dates, functions, windows
from agent_ama.wording.names import Names
from agent_ama.wording.phrase import Binding, Phrase

# The first to know the words for an expression gives them. Idioms come before their parts.
_WORDINGS = (
    windows.phrase,
    dates.phrase,
    aggregates.phrase,
    conditions.phrase,
    arithmetic.phrase,
    functions.phrase,
)


class Describer:
    def __init__(self, query: Query, steps: dict[int, str] | None = None) -> None:
        self.dialect = query.dialect
        self.scope = Scope(query)
        self.names = Names(self.scope, steps or {})
        self.resolved = self.scope.resolved
        self._labels: dict[tuple[int, exp.Expr], str] = {}

    def value(self, node: exp.Expr) -> str:
        """A short noun phrase, with no article."""
        return self.phrase(node).text.removeprefix("the ")

    def operand(self, node: exp.Expr, binding: Binding = Binding.TIGHT) -> str:
        return self.phrase(node).within(binding)

    def define(self, node: exp.Expr, label: str) -> None:
        """From now on, call it by this label wherever its own query repeats it."""
        self._labels[id(node.parent_select), node] = label
        if isinstance(node, exp.Round) and not isinstance(node.this, exp.Column):
            self._labels.setdefault((id(node.parent_select), node.this), f"unrounded {label}")

    def label(self, node: exp.Expr) -> str:
        return self._labels.get((id(node.parent_select), node), "")

    def phrase(self, node: exp.Expr) -> Phrase:
        node = self.resolved(node)
        if label := self.label(node):
            return Phrase(label)
        if is_star(node):
            return self._star(node)
        if isinstance(node, exp.Column):
            return Phrase(self.names.column(node))
        if isinstance(node, exp.Query):
            return clauses.subquery(self, node)
        for wording in _WORDINGS:
            if phrase := wording(self, node):
                return phrase
        return self._unknown(node)

    def _star(self, star: exp.Expr) -> Phrase:
        owner = self.scope.owner(star)
        whose = f" of the {self.names.role(owner)}" if owner and owner.table else ""
        if owner and not owner.table:
            whose = f" of {self.names.role(owner)}"
        if star.find(exp.Star) != exp.Star():
            return Phrase(f"all details{whose}, as in {self.sql(star)}", Binding.CLAUSE)
        return Phrase(f"all details{whose}")

    def _unknown(self, node: exp.Expr) -> Phrase:
        """A function by its name and arguments; anything else as it was written."""
        given = {key for key, value in node.args.items() if value}
        if isinstance(node, exp.Anonymous) and node.expressions:
            name, arguments = node.name, node.expressions
        elif isinstance(node, exp.Func) and given and given <= {"this", "expression"}:
            name, arguments = node.sql_name(), list(node.iter_expressions())
        else:
            return Phrase(self.sql(node), Binding.SUFFIX)
        text = f"the {spoken(name)} of {listed([self.operand(part) for part in arguments])}"
        return Phrase(text, Binding.SUFFIX if arguments[1:] else Binding.TIGHT)

    def sql(self, node: exp.Expr) -> str:
        return node.sql(self.dialect, comments=False)

"""Any expression of a query as a noun phrase or a condition, leaving out nothing that matters."""

from sqlglot import exp

from agent_ama.meaning.scope import is_star
from agent_ama.support.text import listed, spoken
from agent_ama.wording import aggregates, arithmetic, clauses, conditions, dates, functions, windows
from agent_ama.wording.context import Context
from agent_ama.wording.phrase import Binding, Phrase

# The first to know the words for an expression gives them. Idioms come before their parts.
_WORDINGS = (
    clauses.phrase,
    windows.phrase,
    dates.phrase,
    aggregates.phrase,
    conditions.phrase,
    arithmetic.phrase,
    functions.phrase,
)


class Describer(Context):
    def phrase(self, node: exp.Expr) -> Phrase:
        node = self.resolved(node)
        if label := self.label(node):
            return Phrase(label)
        if is_star(node):
            return self._star(node)
        if isinstance(node, exp.Column):
            return Phrase(self.names.column(node))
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

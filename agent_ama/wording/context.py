"""What each kind of wording is given: a query's names, and words for an expression's parts."""

from abc import ABC, abstractmethod

from sqlglot import exp

from agent_ama.meaning.scope import Scope
from agent_ama.sources.query import Query
from agent_ama.wording.names import Names
from agent_ama.wording.phrase import Binding, Phrase


class Context(ABC):
    def __init__(self, query: Query, steps: dict[int, str] | None = None) -> None:
        self.dialect = query.dialect
        self.scope = Scope(query)
        self.names = Names(self.scope, steps or {})
        self.resolved = self.scope.resolved
        self._labels: dict[tuple[int, exp.Expr], str] = {}

    @abstractmethod
    def phrase(self, node: exp.Expr) -> Phrase:
        """Words for any expression, which only a class that knows every wording can give."""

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

    def sql(self, node: exp.Expr) -> str:
        return node.sql(self.dialect, comments=False)

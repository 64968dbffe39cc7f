"""What to call the tables and columns of a query, so that no two can be taken for each other."""

import re

from sqlglot import exp

from agent_ama.meaning.joins import is_inner, links_and_filters
from agent_ama.meaning.rows import finest
from agent_ama.meaning.scope import Scope, arms, column_list, holder, is_star, visible_selects
from agent_ama.sources.query import Relation
from agent_ama.support.text import pluralised, singular, spoken, words

_VAGUE = {"name", "id", "title", "code", "type", "description", "date", "total"}
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")
RANKINGS = (exp.RowNumber, exp.Rank, exp.DenseRank)


def rows_of(table: str) -> str:
    """`invoice_line` holds invoice lines; `sales_week51` and `has_pet` just hold rows."""
    name = spoken(table.rpartition(".")[2])
    is_a_noun = re.fullmatch(r"(?!has )[^\W\d]+( [^\W\d]+)?", name)
    return pluralised(name) if is_a_noun else ""


def output_name(output: exp.Expr) -> str:
    """What later steps call an output. A set operation takes the names of its first query."""
    query, position = output.parent, output.index or 0
    if renamed := column_list(holder(query))[position:]:
        return words(renamed[0].name)
    while query and isinstance(query.parent, exp.SetOperation | exp.Subquery):
        query = query.parent
    first = arms(query)[0] if query else None
    outputs = first.expressions if first and first is not output.parent else []
    if position < len(outputs) and not any(map(is_star, outputs)):
        output = outputs[position]
    if not isinstance(output, exp.Alias | exp.Column) or is_star(output):
        return ""
    better = ""
    if isinstance(output.this, exp.Window) and isinstance(output.this.this, RANKINGS):
        better = "position"
    elif isinstance(output.this, exp.Count):
        better = "count"
    alias = output.alias_or_name
    is_cryptic = len(alias) <= 3 and better
    has_rival = any(
        other.alias_or_name.lower() == better or type(other.this) is type(output.this)
        for other in outputs
        if other is not output
    )
    return better if is_cryptic and not has_rival else words(alias)


class Names:
    """`steps` names the subqueries that are told as steps of their own, by their id.

    `noun` is what a row of the outermost query is.
    """

    def __init__(self, scope: Scope, steps: dict[int, str]) -> None:
        self._scope = scope
        self.steps = steps
        self.noun = ""

    def source(self, relation: Relation) -> str:
        """The name of a table or a step; empty for anything else."""
        if relation.table:
            return relation.table.name
        if relation.subquery and any(part is relation.node for part in relation.subquery.walk()):
            return "the rows last found"
        is_named = isinstance(relation.node, exp.Table) and not relation.node.args.get("pivots")
        return self.steps.get(id(relation.subquery), relation.node.name if is_named else "")

    def thing(self, relation: Relation) -> str:
        """One row of a relation."""
        if relation.table:
            return singular(spoken(relation.table.name))
        source = self.source(relation)
        return (
            "the row found before" if source == "the rows last found" else source or relation.alias
        )

    def role(self, relation: Relation) -> str:
        """As `thing`, but telling apart the copies of a table that is joined to itself."""
        thing, select = self.thing(relation), relation.node.parent_select
        relations = self._scope.relations(select) if select else []
        copies = [other for other in relations if self.thing(other) == thing]
        if len(copies) < 2 or relation not in copies:
            return thing
        roles = [self.role_by_key(copy) for copy in copies]
        position = copies.index(relation)
        if len(set(roles)) == len(roles):
            return roles[position]
        if position < len(_ORDINALS) and relation.table:
            return f"{_ORDINALS[position]} {thing}"
        return f"copy {position + 1} of {thing}"

    def role_by_key(self, relation: Relation) -> str:
        """The employee that `manager_id` points at is the manager employee."""
        thing, select = self.thing(relation), relation.node.parent_select
        for term in select.find_all(exp.EQ) if select else ():
            for key, pointer in ((term.this, term.expression), (term.expression, term.this)):
                is_key = self._scope.owner(key) is relation and self._scope.is_primary_key(key)
                if is_key and isinstance(pointer, exp.Column):
                    role = re.sub(r" (id|code|key)$", "", spoken(pointer.name))
                    return role if thing in role else f"{role.replace(' ', '-')} {thing}"
        return thing

    def outer(self, relation: Relation, node: exp.Expr) -> str:
        """What a subquery calls a row of a query around it; empty if `relation` is its own."""
        role, nearer = self.role(relation), 0
        for depth, select in enumerate(visible_selects(node)):
            relations = self._scope.relations(select)
            if relation in relations:
                if select is node.parent_select:
                    return ""
                noun = role if relation.table else f"row of {role}"
                return f"the {'outer ' * nearer}{noun}" if nearer else f"this {noun}"
            if depth and role in map(self.role, relations):
                nearer += 1
        return ""

    def column(self, column: exp.Column) -> str:
        owner = self._scope.owner(column)
        if not owner:
            is_text = self._scope.query.dialect == "sqlite" and column.this.args.get("quoted")
            return f"'{column.name}'" if is_text and not column.table else words(column.name)
        name = self.bare(column)
        if outer := self.outer(owner, column):
            return f"{outer}'s {name}"
        thing = self.role(owner)
        if self.is_shared(column):
            return self.qualified(column)
        is_a_noun = owner.table and re.fullmatch(r"[a-z]+( [a-z]+)?", thing)
        is_vague = name in _VAGUE and is_a_noun and name not in thing
        if is_vague and not self.is_taken(f"{thing} {name}", column):
            return f"{thing} {name}"
        return name

    def qualified(self, column: exp.Expr) -> str:
        owner, name = self._scope.owner(column), self.bare(column)
        if not owner:
            return name
        if not owner.table:
            return f"{name} in {self.role(owner)}"
        short = name.removeprefix(f"{self.thing(owner)} ")
        if not any(words(other.name) == short for other in owner.table.columns):
            name = short
        return f"the {self.role(owner)}'s {name}"

    def bare(self, column: exp.Expr) -> str:
        owner = self._scope.owner(column)
        if owner and owner.subquery and not column_list(holder(owner.subquery)):
            for output in arms(owner.subquery)[0].expressions:
                if output.alias_or_name.lower() == column.name.lower():
                    return output_name(output)
        stored = owner.table.column(column.name) if owner and owner.table else None
        return words(stored.name if stored else column.name)

    def is_shared(self, column: exp.Expr) -> bool:
        """Whether another table has a column of its name, that may hold something else."""
        select, owner = column.parent_select, self._scope.owner(column)
        if not select:
            return False
        rivals = {r for r in self._scope.relations(select) if self._scope.has(r, column.name)}
        equal = {owner}
        links = links_and_filters(self._scope, select)[0] if len(rivals) > 1 else []
        pairs = [
            {self._scope.owner(term.this), self._scope.owner(term.expression)}
            for link in links
            for term in link.key_terms
            if all(is_inner(other.join) for other in links)
            and term.this.name.lower() == term.expression.name.lower() == column.name.lower()
        ]
        for pair in [*pairs, *reversed(pairs)]:
            if pair & equal:
                equal |= pair
        return bool(rivals - equal)

    def is_taken(self, name: str, node: exp.Expr) -> bool:
        """Whether a column within reach of `node` is called that."""
        select = node.parent_select
        return any(
            words(column.name) == name
            for relation in (self._scope.relations(select) if select else ())
            for column in self._scope.columns(relation) or ()
        )

    def identified(self, key: exp.Expr) -> str:
        """The thing that a primary key identifies; empty for any other expression."""
        owner = self._scope.owner(key)
        is_rowid = owner and key.name.lower() == "rowid" and not self._scope.has(owner, key.name)
        if not owner or not (is_rowid or self._scope.is_primary_key(key)) or self.outer(owner, key):
            return ""
        return "" if self.is_taken(self.role(owner), key) else self.role(owner)

    def counted(self, node: exp.Expr, key: exp.Expr | None = None) -> str:
        """What the rows of a query are, or with `key` those that have one; empty if unknown."""
        select = node.parent_select
        if self.noun and not key and select is self._scope.query.tree:
            return pluralised(self.noun)
        grain = finest(self._scope, select) if select else None
        if not (select and grain and grain.table):
            return ""
        joins = select.args.get("joins") or ()
        if key:
            is_exact = self._scope.owner(key) is grain and self._scope.is_primary_key(key)
        elif grain is self._scope.relations(select)[0]:
            is_exact = all(is_inner(join) or join.side == "LEFT" for join in joins)
        else:
            is_exact = all(map(is_inner, joins))
        return rows_of(grain.table.name) if is_exact else ""

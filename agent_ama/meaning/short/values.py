"""A value that is not stored as it was written is looked for as a part of those that are."""

from sqlglot import exp

from agent_ama.meaning.short.scope import Scope, ref_of
from agent_ama.profile.values import holds_words
from agent_ama.support.text import fold, listed

MAX_SPELT_OUT = 4


def with_stored_values(node: exp.Expr, scope: Scope) -> exp.Expr:
    """`port = 'Leith'` becomes `port = 'Port of Leith'`, and the user is told."""
    ref = ref_of(node.this) if isinstance(node, exp.EQ | exp.NEQ | exp.In) else None
    held = scope.profile.column(ref)
    texts = node.expressions if isinstance(node, exp.In) else [node.args.get("expression")]
    if not (ref and held.kind == "text" and held.complete and texts):
        return node
    if not all(text and text.is_string for text in texts):
        return node
    written = [text.name for text in texts if text]
    absent = [text for text in written if fold(text) and text not in held.values]
    known = set(map(fold, held.texts)) if absent else set()
    meant = {text: [text] for text in written}
    for text in (text for text in absent if fold(text) not in known):
        wholes = [stored for stored in held.texts if holds_words(stored, text)]
        if not wholes:
            scope.unknown_values.append((ref, text))
        elif len(wholes) <= MAX_SPELT_OUT:
            said = f"I took '{text}' to mean {listed([f'{one!r}' for one in wholes])}."
            (scope.doubts if wholes[1:] else scope.notes).append(said)
            meant[text] = wholes
        elif isinstance(node, exp.EQ) and all(text.lower() in one.lower() for one in wholes):
            scope.notes.append(f"I took '{text}' to mean any of the {len(wholes)} that contain it.")
            return exp.Like(this=node.this, expression=exp.Literal.string(f"%{text}%"))
    values = [exp.Literal.string(one) for each in meant.values() for one in each]
    if [value.name for value in values] == written:
        return node
    test = node.this.isin(*values) if values[1:] else node.this.eq(values[0])
    return exp.Not(this=test) if isinstance(node, exp.NEQ) else test

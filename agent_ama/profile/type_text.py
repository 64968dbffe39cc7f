"""A column's type as the model reads it, where that decides how the column must be queried."""

import re
from collections import Counter
from collections.abc import Sequence

from agent_ama.events import Cell
from agent_ama.profile.nested import Nested, Path
from agent_ama.profile.profiler import Profile
from agent_ama.profile.secret_columns import is_personal, is_secret, may_be_secret
from agent_ama.sources.dialects import literal
from agent_ama.sources.schema import Column, Table

MAX_LABELS = 30
MAX_KEYS = 12
MAX_LISTED_VALUES = 8
MAX_LIST_CHARACTERS = 120
_UNLIKE_TEXT = re.compile(r"bool(ean)?|money|jsonb?|hstore|interval|.*range|.*\[\]|(array|map)<.*")
# Keys with many digits or an @ are ids or addresses: data, and not the data's shape.
_KEY = re.compile(r"(?!(.*\d){4})[^\W\d][\w -]{0,30}")


def type_text(profile: Profile, table: Table, column: Column, *, may_list: bool) -> str:
    """Empty for an ordinary column. Unless it `may_list`, nothing stored is told."""
    ref = (table.name, column.name)
    if column.labels:
        labels = [*map(literal, column.labels[:MAX_LABELS])]
        more = ", ..." if column.labels[MAX_LABELS:] else ""
        return f"enum [{', '.join(labels)}{more}]" if may_list else "enum"
    declared = column.declared_type.lower()
    if declared == "tinyint(1)" and profile.database.dialect == "mysql":  # It can also count.
        return "boolean" if set(profile.column(ref).values) <= {0, 1} else ""
    # SQLite stores anything under any type.
    is_typed = profile.database.dialect != "sqlite" and _UNLIKE_TEXT.fullmatch(declared)
    if not (inside := profile.nested.get(ref)):
        return declared if is_typed else ""
    kind = declared if is_typed else "json"
    if not may_list or is_personal(column.name):
        return kind
    with_values = ref not in profile.stored_secrets.mixed
    holds = _keys(profile, inside, with_values) or _values(profile, inside, (), with_values)
    return f"{kind}{' list' if () in inside.lists and 'json' in kind else ''} {holds}".rstrip()


def _keys(profile: Profile, inside: Nested, with_values: bool) -> str:
    paths = [p for p, values in inside.values.items() if p and (values or p in inside.lists)]
    named = [path for path in paths if all(map(_KEY.fullmatch, path))]
    commonest = Counter({path: len(inside.values[path]) for path in named}).most_common(MAX_KEYS)
    parts = [
        f"{'.'.join(path)}{' list' if path in inside.lists else ''} "
        f"{_values(profile, inside, path, with_values)}".rstrip()
        for path in sorted(dict(commonest))
    ]
    more = ", ..." if paths[len(parts) :] else ""
    return f"{{{', '.join(parts)}{more}}}" if parts else ""


def _values(profile: Profile, inside: Nested, path: Path, with_values: bool) -> str:
    values: Sequence[Cell] = inside.values.get(path, [])
    if values and all(isinstance(value, bool) for value in values):
        return "boolean"
    if values and all(isinstance(value, int | float) for value in values):
        return "number"
    is_closed = any(is_personal(key) or is_secret(key) or may_be_secret(key) for key in path)
    distinct = sorted({value for value in values if isinstance(value, str)})
    if is_closed or not with_values or not 0 < len(distinct) <= MAX_LISTED_VALUES:
        return ""
    listing = ", ".join(map(literal, profile.stored_secrets.masked(distinct)))
    if len(listing) > MAX_LIST_CHARACTERS:
        return ""
    return f"[{listing}]" if inside.complete else f"[{listing}, ...]"

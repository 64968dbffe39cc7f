"""A profile as it is kept on disk: a line of JSON on the whole database, and one for each table.

A table's line is parsed only when a question needs that table.
"""

import dataclasses
import json
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

from agent_ama.corrections import ColumnRef
from agent_ama.profile.columns import ColumnProfile
from agent_ama.support.exact import LongDecimal, from_json, to_json

Facts = dict[str, Any]


class Contents(dict[ColumnRef, ColumnProfile]):
    """A column that was never looked at has an empty profile."""

    def __init__(self, lines: Mapping[str, bytes]) -> None:
        self._lines = dict(lines)

    def __missing__(self, ref: ColumnRef) -> ColumnProfile:
        if line := self._lines.get(ref[0]):
            for name, fields in from_json(line.decode()).items():
                fields |= {key: tuple(v) for key, v in fields.items() if isinstance(v, list)}
                self[ref[0], name] = ColumnProfile(**fields)
            self._lines.pop(ref[0], None)
        return self.get(ref) or ColumnProfile()


def decode(body: bytes) -> tuple[Facts, Contents]:
    first, *lines = body.split(b"\n")
    tables, facts = json.loads(first)
    return facts, Contents(dict(zip(tables, lines, strict=True)))


def encode(facts: Facts, contents: Contents, secrets: Collection[str]) -> bytes | None:
    """None if one of the `secrets` is quoted in some other column."""
    columns: dict[str, list[str]] = defaultdict(list)
    for (table, name), held in contents.items():
        write = to_json if LongDecimal in map(type, (*held.values, *held.sample)) else json.dumps
        stored = {field.name: getattr(held, field.name) for field in dataclasses.fields(held)}
        columns[table].append(f"{json.dumps(name)}: {write(stored)}")
    lines = (f"{{{', '.join(texts)}}}" for texts in columns.values())
    text = "\n".join([json.dumps([list(columns), facts]), *lines])
    return None if any(json.dumps(secret)[1:-1] in text for secret in secrets) else text.encode()

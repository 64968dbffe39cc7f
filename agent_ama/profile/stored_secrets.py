"""Where one database keeps secrets, and which of its values only look like them."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice, pairwise
from typing import Any

from agent_ama.corrections import ColumnRef
from agent_ama.events import Cell
from agent_ama.profile.columns import ColumnProfile, describe
from agent_ama.profile.nested import Nested
from agent_ama.profile.secret_columns import (
    ID_NAME,
    THINGS_CODE,
    has_honest_meaning,
    is_flag,
    is_secret,
    is_secret_column,
    is_secret_label,
    labels_a_number,
    may_be_secret,
    names_a_network,
)
from agent_ama.profile.secret_values import (
    Secret,
    find_secrets,
    is_a_networks_password,
    is_card_number,
    is_hex_key,
)
from agent_ama.sources.limits import Limits
from agent_ama.sources.read_only import Database
from agent_ama.sources.schema import Schema, Table, is_named
from agent_ama.support.text import fold, spoken, stems

WITHHELD = "(withheld)"
MAX_LABEL_CHARACTERS = 60
MIN_KNOWN_CHARACTERS = 6
MIN_CODE_DIGITS = 4
ISSUERS_DIGITS = 6
_DIGITS_ONLY = re.compile(r"[\d .-]+")
_LOOKING_UP = Limits(timeout_seconds=2, max_rows=5_000, counting_seconds=0)
_VALUE_COLUMN = re.compile(r"(value|\bval|valor|valeur|valore|wert|waarde|^v)( \w+)?$")
_LABEL_COLUMN = re.compile(r"(key|setting|option|param(eter)?|property|variable|field)( name)?$")
# A kind of secret, and the length and the start of the ids that may resemble one.
IdShape = tuple[str, int, str]
Finder = Callable[[str], Iterable[Secret]]


def is_distinctive(secret: str) -> bool:
    """A plain word would be struck out wherever it stood, and so be given away."""
    return len(secret) >= MIN_KNOWN_CHARACTERS and not secret.isalpha()


def is_value_column(name: str) -> bool:
    return bool(_VALUE_COLUMN.search(fold(spoken(name))))


def labels_a_secret(cell: Cell) -> bool:
    return isinstance(cell, str) and len(cell) <= MAX_LABEL_CHARACTERS and is_secret_label(cell)


class StoredSecrets:
    """`whole` columns hold nothing else. `mixed` ones hold secrets among other things.

    Of those, the `settings` are told only by a label in another column of their row.
    `contents` are the columns' profiles with every secret taken out.
    """

    def __init__(self, database: Database, contents: dict[ColumnRef, ColumnProfile]) -> None:
        self._database = database
        self.contents = contents
        self.whole: set[ColumnRef] = set()
        self.mixed: set[ColumnRef] = set()
        self.settings: set[ColumnRef] = set()
        self.known: set[str] = set()
        self._setting_places: list[tuple[ColumnRef, str, list[str]]] = []
        self._id_columns: dict[ColumnRef, set[IdShape]] = {}
        self._is_id: dict[str, bool] = {}

    def search(self, schema: Schema, nested: Mapping[ColumnRef, Nested]) -> None:
        found = {
            (table.name, column.name): self._secrets_in(table, column.name)
            for table in schema.tables
            for column in table.columns
        }
        for table in schema.tables:
            self._find_settings(table)
        # Only now are all the ids known: a note may quote an order's number.
        for ref, secrets in found.items():
            self._judge(ref, secrets)
        for ref, inside in nested.items():
            if any(is_secret(key) for path in inside.values for key in path):
                self._take_out(ref, set(self.contents[ref].values))
        self._judge_by_name(schema)
        self._judge_by_origin(schema)

    def to_keep(self) -> dict[str, Any]:
        """Where the secrets are, and never what they are."""
        return {
            "columns": [list(refs) for refs in (self.whole, self.mixed, self.settings)],
            "setting_places": self._setting_places,
            "id_columns": [(ref, list(shapes)) for ref, shapes in self._id_columns.items()],
            "ids": [text for text, is_id in self._is_id.items() if is_id and not is_hex_key(text)],
        }

    def restore(self, kept: Mapping[str, Any]) -> bool:
        """False if the secret settings, which are read again, could not be."""
        self.whole, self.mixed, self.settings = (set(map(tuple, r)) for r in kept["columns"])
        self._id_columns = {
            (t, c): set(map(tuple, shapes)) for (t, c), shapes in kept["id_columns"]
        }
        self._is_id = dict.fromkeys(kept["ids"], True)
        return all(
            self._read_settings((table, column), label, labels) is not None
            for (table, column), label, labels in kept["setting_places"]
        )

    def masked(
        self, texts: Sequence[str], typed: str = "", finders: Sequence[Finder] = ()
    ) -> list[str]:
        """What the user `typed` stays, or no question could be asked about it."""
        finders = (find_secrets, self._known_in, *finders)
        found = [[secret for find in finders for secret in find(text)] for text in texts]
        self._look_up_ids(secret for secrets in found for secret in secrets)
        return [
            _without(text, [s for s in secrets if s.text not in typed and not self._is_an_id(s)])
            for text, secrets in zip(texts, found, strict=True)
        ]

    def _known_in(self, text: str) -> Iterator[Secret]:
        for known in self.known:
            if known in text:
                yield from (
                    Secret(m.start(), known, "key") for m in re.finditer(re.escape(known), text)
                )

    def _secrets_in(self, table: Table, column: str) -> dict[Cell, list[Secret]]:
        held = self.contents.get((table.name, column), ColumnProfile())
        values = () if held.kind == "date" else held.values
        found = {value: secrets for value in values if (secrets := find_secrets(str(value)))}
        shapes = _id_shapes(table, column, held) if values else set()
        if hexes := list(filter(is_hex_key, held.texts)):
            found |= {text: [Secret(0, text, "random")] for text in hexes}
            if _holds_hex_ids(table, column, held):
                shapes |= {("random", len(text), "") for text in hexes}
        if shapes:
            self._id_columns[table.name, column] = shapes
            for value, secrets in found.items():
                if any(s.text == str(value) and _fits(s.text, s.kind, shapes) for s in secrets):
                    self._is_id[str(value)] = True
        return found

    def _is_an_id(self, secret: Secret) -> bool:
        return secret.kind != "key" and self._is_id.get(secret.text, False)

    def _look_up_ids(self, secrets: Iterable[Secret]) -> None:
        """The profile knows only some of a long table's ids, so the table itself is asked."""
        new = {s.text: s.kind for s in secrets if s.kind != "key" and s.text not in self._is_id}
        self._is_id |= dict.fromkeys(new, False)
        for ref, shapes in self._id_columns.items() if new else ():
            texts = [text for text, kind in new.items() if _fits(text, kind, shapes)]
            if texts and self.contents[ref].kind == "integer":
                texts = [text for text in texts if text.isdecimal()]
            for value in self._select(ref, ref[1], texts[:1_000]) or ():
                self._is_id[str(value)] = True

    def _select(self, ref: ColumnRef, by: str, among: Sequence[Cell]) -> set[Cell] | None:
        if not among:
            return set()
        table, column, other = map(self._database.quote, (*ref, by))
        listing = ", ".join(map(self._database.literal, among))
        sql = f"SELECT DISTINCT {column} FROM {table} WHERE {other} IN ({listing})"
        result = self._database.probe(sql, _LOOKING_UP)
        return {row[0] for row in result.rows} if result and not result.rows_cut else None

    def _find_settings(self, table: Table) -> None:
        for label, value in self._labels_and_values(table):
            ref = (table.name, value)
            texts = self.contents[table.name, label].texts
            labels = [text for text in texts if labels_a_secret(text) or names_a_network(text)]
            if self.contents[ref].kind == "integer":
                labels = list(filter(labels_a_number, labels))
            if (secrets := self._read_settings(ref, label, labels)) is None:
                self._withhold(ref)
            elif secrets:
                self.settings.add(ref)
                self._setting_places.append((ref, label, labels))
                held = self.contents[ref]
                self._take_out(ref, {v for v in held.values if _is_among(str(v), secrets)})

    def _read_settings(self, ref: ColumnRef, label: str, labels: Sequence[str]) -> set[str] | None:
        networks = [text for text in labels if not labels_a_secret(text)]
        cells = self._select(ref, label, list(filter(labels_a_secret, labels)))
        if cells is None or (of_networks := self._select(ref, label, networks)) is None:
            return None
        secrets = {str(cell) for cell in cells if cell and not is_flag(cell)}
        if self.contents[ref].kind == "integer":
            secrets = {text for text in secrets if len(text) >= MIN_CODE_DIGITS}
        if not (is_value_column(ref[1]) or _LABEL_COLUMN.search(spoken(label))):
            # Nothing says that this is a table of settings, so the cell must look the part.
            is_setting = any(re.search(r"\w[_.]\w", text) for text in labels)
            secrets = {s for s in secrets if " " not in s and (is_setting or not s.isalpha())}
        secrets.update(filter(is_a_networks_password, map(str, of_networks)))
        self.known.update(filter(is_distinctive, secrets))
        return secrets

    def _labels_and_values(self, table: Table) -> list[tuple[str, str]]:
        """Each text column with those called "value"; else a list of names with the next column."""
        held = {c.name: self.contents.get((table.name, c.name)) for c in table.columns}
        texts = [name for name, h in held.items() if h and h.kind in ("text", "numeric text")]
        if values := list(filter(is_value_column, texts)):
            return [(label, value) for label in texts for value in values if label not in values]
        # A list that has nothing but door codes and PINs holds them as numbers.
        integers = [name for name, h in held.items() if h and h.kind == "integer"]
        codes = [
            (label, value)
            for label, value in pairwise(held)
            if label in texts and value in integers and _VALUE_COLUMN.fullmatch(fold(value))
        ]
        return codes + [
            (label, value)
            for label, value in pairwise(texts[:4])
            if self.contents[table.name, label].is_unique or _LABEL_COLUMN.search(spoken(label))
        ]

    def _judge(self, ref: ColumnRef, found: Mapping[Cell, list[Secret]]) -> None:
        self._look_up_ids(secret for secrets in found.values() for secret in secrets)
        real = {v: kept for v in found if (kept := [s for s in found[v] if not self._is_an_id(s)])}
        if not real:
            return
        held = self.contents[ref]
        entire = [
            value
            for value, secrets in real.items()
            if str(value)[0] in "[{" or any(len(s.text) > 0.9 * len(str(value)) for s in secrets)
        ]
        if (
            len(entire) > 0.8 * (len(held.values) - len(held.stand_ins))
            and ref not in self.settings
        ):
            self._withhold(ref)
        else:
            self._take_out(ref, set(real))

    def _judge_by_name(self, schema: Schema) -> None:
        """A view is not sampled, so its `tokens` are honest if a table's are."""
        honest = set()
        for table in sorted(schema.tables, key=lambda table: table.is_view):
            for name in (column.name for column in table.columns):
                held = self.contents.get((table.name, name), ColumnProfile())
                if is_secret_column(table, name) or _holds_networks_passwords(name, held):
                    self._withhold((table.name, name))
                elif not may_be_secret(name) or (table.is_view and name in honest):
                    continue
                elif has_honest_meaning(table, name, held.values):
                    honest.add(name)
                else:
                    self._withhold((table.name, name))

    def _judge_by_origin(self, schema: Schema) -> None:
        """A derived table's first rows may show nothing of the secrets in one of its sources.

        Nor may a generated column show what it is made from.
        """
        for table in schema.tables:
            for column in table.columns:
                ref = (table.name, column.name)
                is_missed = ref not in self.mixed and self.mixed.intersection(column.origins)
                inputs = (c.name for c in table.columns if is_named(c.name, column.formula))
                own = (column.taken_from, *(inputs if column.formula else ()))
                sources = (*column.origins, *((table.name, name) for name in own))
                if is_missed or self.whole.intersection(sources):
                    self._withhold(ref)

    def _withhold(self, ref: ColumnRef) -> None:
        self.whole.add(ref)
        self.mixed.discard(ref)
        self.contents[ref] = ColumnProfile("secret")

    def _take_out(self, ref: ColumnRef, secrets: set[Cell]) -> None:
        if ref in self.whole:
            return
        held = self.contents[ref]
        rest = tuple(value for value in held.values if value not in secrets)
        sample = tuple(None if cell in secrets else cell for cell in held.sample)
        self.mixed.add(ref)
        self.contents[ref] = replace(describe(rest, False, held.repeats), sample=sample)


def _holds_networks_passwords(column: str, held: ColumnProfile) -> bool:
    return names_a_network(column) and any(map(is_a_networks_password, held.texts))


def _id_shapes(table: Table, column: str, held: ColumnProfile) -> set[IdShape]:
    """The secrets that this column's values may resemble by chance."""
    name = spoken(column)
    if stems(name) & {"card", "cc", "pan", "token", "secret"}:
        return set()
    texts = list(map(str, held.values))
    is_a_code = THINGS_CODE.search(name) and not re.search(r"note|comment|text|desc|payment", name)
    is_the_key = table.primary_key == (column,) and "key" not in name
    kinds = ["ssn"] if is_a_code else []
    if is_a_code or is_the_key or ID_NAME.search(name):
        kinds.append("random")
    shapes = {(kind, length, "") for kind in kinds for length in set(map(len, texts))}
    return shapes | set(_shapes_of_numbers(texts, held.complete))


def _shapes_of_numbers(texts: Sequence[str], is_complete: bool) -> Iterator[IdShape]:
    """One in ten numbers passes a card's check. So an id that does has many like it that fail."""
    alike: dict[int, list[str]] = defaultdict(list)
    for text in islice((t for t in texts if len(t) > 13 and _DIGITS_ONLY.fullmatch(t)), 1_000):
        alike[len(text)].append(text)
    for length, numbers in alike.items():
        failing = [number for number in numbers if not is_card_number(number)]
        if len(failing) > len(numbers) / 2:
            shared = os.path.commonprefix(failing)  # noqa: RUF071  (text, not paths)
            # Numbers that are given out in turn leave the start of the first ones behind.
            yield "card", length, shared[: ISSUERS_DIGITS if is_complete else 1]


def _fits(secret: str, kind: str, shapes: Iterable[IdShape]) -> bool:
    return any((kind, len(secret)) == (k, n) and secret.startswith(start) for k, n, start in shapes)


def _holds_hex_ids(table: Table, column: str, held: ColumnProfile) -> bool:
    """Things go by hashes in a table's first column, and are referred to again and again."""
    is_uniform = sum(map(is_hex_key, held.texts)) > 0.8 * (len(held.values) - len(held.stand_ins))
    is_key = column == table.columns[0].name or column in table.primary_key
    return is_uniform and (held.repeats or is_key)


def _is_among(value: str, secrets: set[str]) -> bool:
    """The profile keeps only the start of a long value."""
    is_cut = value.endswith("…")
    return value in secrets or (is_cut and any(s.startswith(value[:-1]) for s in secrets))


def _without(text: str, secrets: Iterable[Secret]) -> str:
    parts, done = [], 0
    for secret in sorted(secrets, key=lambda secret: secret.start):
        if secret.start >= done:
            parts += [text[done : secret.start], WITHHELD]
        done = max(done, secret.end)
    return "".join([*parts, text[done:]])

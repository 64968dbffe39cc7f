"""The very values of secret columns, read so as to be struck out of text. They are never kept."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from sqlglot import exp

from agent_ama.corrections import ColumnRef
from agent_ama.events import Cell
from agent_ama.privacy.lineage import secrets_in_reach
from agent_ama.privacy.redaction import is_ordinary, touches_a_secret
from agent_ama.privacy.striking import MIN_DIGITS, KnownValues
from agent_ama.profile.profiler import Profile
from agent_ama.profile.secret_columns import is_flag
from agent_ama.profile.stored_secrets import is_distinctive
from agent_ama.sources.limits import Limits
from agent_ama.sources.query import Query
from agent_ama.support.text import NUMBER

MAX_COLUMNS = 50
_READING = Limits(timeout_seconds=2, max_rows=50_000, counting_seconds=0)


class SecretTexts:
    """A value such as `hunter2` is a secret `anywhere`. A word or a short number is one only
    `near` its column: struck out of everything, "North" or 120 would spoil it and be given away.
    """

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._stored: set[str] = set()
        self._read_in_full: set[ColumnRef] = set()
        self._read()
        distinctive = (t for t in self._stored if is_distinctive(t) and _is_no_figure(t))
        self.anywhere = KnownValues(distinctive, is_exact=True)

    def _read(self) -> None:
        profile, quote = self._profile, self._profile.database.quote
        tables = {table.name for table in profile.schema.tables if not table.is_view}
        sampled = {ref[0] for ref, held in profile.stored_secrets.contents.items() if held.values}
        refs = [ref for ref in profile.stored_secrets.whole if ref[0] in tables]
        refs = sorted(refs, key=lambda ref: (ref[0] not in sampled, ref))[:MAX_COLUMNS]
        most = _READING.max_rows + 1
        queries = [f"SELECT {quote(c)} FROM {quote(t)} LIMIT {most}" for t, c in refs]
        for ref, found in zip(refs, profile.database.probe_each(queries, _READING), strict=True):
            self._stored.update(_texts(row[0] for row in found.rows) if found else ())
            if found and not found.rows_cut:
                self._read_in_full.add(ref)

    def near(
        self, queries: Sequence[str], lost: Iterable[Cell] = (), *, is_analysis: bool = False
    ) -> KnownValues:
        """What to strike out of all that is said of these queries. `lost` cells are secret."""
        profile, values = self._profile, set(_texts(lost))
        touching = [sql for sql in queries if touches_a_secret(sql, profile)]
        is_in_reach = is_analysis and any(any(secrets_in_reach(sql, profile)) for sql in queries)
        if touching or is_in_reach:
            values |= self._words
        return KnownValues(values.union(*map(self._literals, touching)))

    @cached_property
    def _words(self) -> set[str]:
        """Not one that is also a name in the schema, or a value of a column that is on show."""
        profile = self._profile
        shown = {text for held in profile.stored_secrets.contents.values() for text in held.texts}
        return {
            text
            for text in filter(_is_no_figure, self._stored - shown)
            if not (text.isalpha() and is_ordinary(text, profile))
        }

    def _literals(self, sql: str) -> set[str]:
        """Even a wrong guess at a password may be the right one elsewhere."""
        profile, secrets = self._profile, self._profile.stored_secrets
        if not (query := Query.parse(sql, profile.schema, profile.database.dialect)):
            return set(sql.split("'")[1::2])
        names = {column.lower() for _, column in secrets.whole | secrets.settings}
        read = {table.name for table in query.tables()}
        is_all_known = all(ref in self._read_in_full for ref in secrets.whole if ref[0] in read)

        def is_secret(literal: exp.Literal) -> bool:
            test = literal.find_ancestor(exp.Predicate)
            columns = map(query.source, test.find_all(exp.Column)) if test else ()
            is_compared = any(c.name.lower() in names for c in columns)
            may_be_stored = literal.is_string and not is_all_known
            is_stored = test is not None and literal.name in self._stored
            return is_compared or is_stored or may_be_stored

        return {one.name for one in query.tree.find_all(exp.Literal) if is_secret(one)}


def _texts(cells: Iterable[Cell]) -> Iterator[str]:
    return (str(cell) for cell in cells if cell is not None and not is_flag(cell))


def _is_no_figure(text: str) -> bool:
    return len(text) >= MIN_DIGITS or not NUMBER.fullmatch(text)

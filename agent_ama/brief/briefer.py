"""Gather what the model needs for one question, within a budget of tokens."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import filterfalse

from agent_ama.brief.descriptions import all_or_none, asked_about, descriptions_of
from agent_ama.brief.schema_linking import TableRanker
from agent_ama.conversation import Question, Recall
from agent_ama.events import Answer
from agent_ama.knowledge.documents import Passage
from agent_ama.knowledge.knowledge_base import KnowledgeBase
from agent_ama.meaning.data_model import model_of
from agent_ama.meaning.references import touched_by
from agent_ama.profile.foreign_keys import shortest_routes
from agent_ama.profile.profiler import Profile
from agent_ama.profile.schema_text import Detail, annotated, as_definitions
from agent_ama.profile.values import Match, Stored
from agent_ama.sources.schema import Table
from agent_ama.store.store import Saved
from agent_ama.support.text import estimate_tokens, fold, shorten, singular, stems, topic_words

MAX_NAME_LIST_CHARACTERS = 700
MAX_BRIDGED_TABLES = 4
JOIN_TOKENS = 12
MAX_PICKED_COLUMNS = 60
PICKED_SHARE = 0.6


@dataclass(frozen=True)
class Overview:
    """The part of the brief that is the same for every question, so that prompt caches hit."""

    annotated: str
    definitions: str
    first_table: str | None
    has_all_tables: bool
    tables: tuple[Table, ...] = ()
    detail: Detail = Detail.NAMES


@dataclass(frozen=True)
class Brief:
    """All that is gathered for one question before the first model call.

    `more_tables` describes the tables `picked` for it, which the overview had no room for.
    `used` names the notes and saved questions drawn on. `other_notes` share no telling word with
    it, so are only for a model that can judge whether they apply. `earlier` answers are for
    checking a reply, never for a prompt.
    """

    question: Question
    profile: Profile
    overview: Overview
    more_tables: str
    matches: tuple[Match, ...]
    recall: Recall
    earlier: tuple[Answer, ...] = ()
    used: tuple[str, ...] = ()
    saved: tuple[Saved, ...] = ()
    passages: tuple[Passage, ...] = ()
    has_documents: bool = False
    has_pseudonyms: bool = False
    instructions: str = ""
    picked: tuple[Table, ...] = ()
    other_notes: tuple[str, ...] = ()

    @property
    def names_the_schema(self) -> bool:
        return bool(topic_words(self.question.in_full) & self.profile.words)

    @property
    def names_the_data(self) -> bool:
        return self.names_the_schema or any(match.exact for match in self.matches)

    @property
    def unexplained_words(self) -> set[str]:
        """Those that are neither a name in the schema nor a stored value."""
        values = {word for match in self.matches if match.exact for word in stems(match.words)}
        words = topic_words(self.question.text) - self.profile.words - values
        return {word for word in words if not word.isdigit()}

    @property
    def parts_of_names(self) -> list[Stored]:
        """Words of the question that are no value themselves, but begin several."""
        matched = {word for match in self.matches for word in stems(match.words)}
        unexplained = self.unexplained_words - matched
        words = dict.fromkeys(fold(self.question.text).split())
        found = (self.profile.values.shared_start(w) for w in words if singular(w) in unexplained)
        return [stored for stored in found if stored]


def _staying_on_subject(match: Match, recall: Recall) -> Match:
    """A value found in several tables most likely means the one that was just being asked about."""
    tables = recall.turns[-1].tables if recall.turns else ()
    return replace(
        match, stored=tuple(s for s in match.stored if s.table in tables) or match.stored
    )


class Briefer:
    def __init__(
        self,
        profile: Profile,
        schema_tokens: int,
        knowledge: KnowledgeBase | None = None,
        most_tables: int = 40,
        *,
        shapes: bool = False,
    ) -> None:
        self.profile, self.corrections = profile, profile.database.corrections
        self._shapes = shapes
        self._knowledge = knowledge or KnowledgeBase()
        self._schema_tokens = schema_tokens
        shown, detail = self._fit_overview()
        descriptions = descriptions_of(profile, profile.schema.offered)
        is_roomy = detail and len(shown) == len(profile.schema.offered)
        told = all_or_none(descriptions) if is_roomy else {}
        self._untold = {} if told else descriptions
        text = annotated(profile, shown, detail, shapes=shapes, descriptions=told)
        self._left_out = list(filterfalse(set(shown).__contains__, profile.schema.offered))
        self._ranker = TableRanker(profile, self._left_out)
        self._most_tables = most_tables
        self.overview = Overview(
            (text if profile.schema.offered else "The database has no tables.")
            + self._measures(shown)
            + self._names_left_out(),
            as_definitions(profile, shown),
            shown[0].name if shown else None,
            bool(shown) or not self._left_out,
            tuple(shown),
            detail,
        )

    def brief(self, question: Question, recall: Recall, earlier: Sequence[Answer] = ()) -> Brief:
        notes = self._knowledge.notes_for(
            question.text, self.profile, partial(self._needs, question, recall)
        )
        corrections = {one.note for one in self.profile.database.corrections.items}
        saved = tuple(self._knowledge.saved_like(question.text))
        found = self._knowledge.passages_for(question.text)
        passages = tuple(dict.fromkeys((*map(self._knowledge.lead_of, found[:1]), *found)))
        question = question.with_hints(notes)
        matches = tuple(
            _staying_on_subject(self._as_typed(m), recall)
            for m in self._stored_in_data(question.in_full)
        )
        picked = self._pick(question.in_full, matches, recall)
        more = annotated(self.profile, picked, Detail.LISTS, shapes=self._shapes)
        if estimate_tokens(more) > self._schema_tokens * PICKED_SHARE:
            more = annotated(self.profile, picked, Detail.NAMES)
        meanings = asked_about(self.profile, self._untold, question.in_full)
        used = (
            *(f'your note "{n}"' for n in notes if n.rstrip(".") not in corrections),
            *(f"your saved question {s.name}" for s in saved),
        )
        return Brief(
            question,
            self.profile,
            self.overview,
            "\n".join(filter(None, (more, meanings))),
            matches,
            recall,
            earlier=tuple(earlier),
            used=used,
            saved=saved,
            passages=passages,
            has_documents=bool(self._knowledge.documents),
            picked=tuple(picked),
            other_notes=tuple(n for n in self._knowledge.few_notes(self.profile) if n not in notes),
        )

    def _needs(self, question: Question, recall: Recall) -> set[str]:
        """The tables that its words point at, or else those of the last question."""
        tables = touched_by(self.profile, question.text).tables
        offered = {table.name for table in self.profile.schema.offered}
        every = offered if len(offered) <= MAX_BRIDGED_TABLES else set()
        return tables or set(recall.turns[-1].tables if recall.turns else every)

    def _stored_in_data(self, question: str) -> Iterator[Match]:
        """A dictionary holds the name of each column, which is no value to filter on."""
        dictionaries = {table.name for table in self.profile.schema.tables if table.describes}
        for match in self.profile.values.look_up(question):
            if stored := tuple(s for s in match.stored if s.table not in dictionaries):
                yield replace(match, stored=stored)

    def _as_typed(self, match: Match) -> Match:
        """What looks like a slip may have been added since the values were indexed."""
        stored, database = match.stored[0], self.profile.database
        if match.exact or not self.profile.column((stored.table, stored.column)).complete:
            return match
        table, column = database.quote(stored.table), database.quote(stored.column)
        found = database.probe(
            f"SELECT 1 FROM {table} WHERE {column} = {database.literal(match.words)} LIMIT 1"
        )
        is_there = found and found.rows
        return (
            replace(match, stored=(replace(stored, value=match.words),), exact=True, is_near=False)
            if is_there
            else match
        )

    def _fit_overview(self) -> tuple[Sequence[Table], Detail]:
        """The richest form that fits. Extras are worth only part of the budget."""
        everything = self.profile.schema.offered
        tables = [table for table in everything if not table.is_view]
        for shown, detail, share in (
            (everything, Detail.EXAMPLES, 0.5),
            (everything, Detail.LISTS, 0.45),
            (tables, Detail.LISTS, 1),
            (tables, Detail.NAMES, 1),
        ):
            if sum(len(table.columns) for table in shown) < self._schema_tokens:
                text = annotated(self.profile, shown, detail)
                if estimate_tokens(text) <= share * self._schema_tokens:
                    return shown, detail
        return (), Detail.NAMES

    def _measures(self, tables: Sequence[Table]) -> str:
        """Those that take several columns, so that every model means the same by "revenue"."""
        model, quote = model_of(self.profile), self.profile.database.quote
        measures = {m.name: m for t in tables if not t.is_view for m in model.measures(t.name)}
        lines = (
            f"\n{name} = " + one.formula.format(*(f"{quote(t)}.{quote(c)}" for t, c in one.columns))
            for name, one in measures.items()
            if one.columns[1:] and not one.note  # A note is told when a question calls on it.
        )
        return "".join(lines)

    def _names_left_out(self) -> str:
        if not self._left_out:
            return ""
        kind = "views" if all(table.is_view for table in self._left_out) else "tables"
        names = ", ".join(self.profile.database.quote(table.name) for table in self._left_out)
        return f"\nAlso {len(self._left_out)} {kind}: {shorten(names, MAX_NAME_LIST_CHARACTERS)}"

    def _pick(self, question: str, matches: Sequence[Match], recall: Recall) -> list[Table]:
        if not self._left_out:
            return []
        asked = topic_words(question)
        recent = recall.turns[-1].tables if recall.turns else ()
        wanted = {*recent, *(stored.table for match in matches for stored in match.stored)}
        only_views = all(table.is_view for table in self._left_out)
        if only_views and len(self._left_out) < len(self.profile.schema.offered):
            # The tables can answer anything, so a view is described only when it is named.
            said = stems(question)
            return [t for t in self._left_out if t.name in wanted or stems(t.name) <= said][:2]

        room = self._schema_tokens * PICKED_SHARE
        picked: list[Table] = []
        for table in self._ranker.rank(question, matches, recent)[: self._most_tables]:
            is_leading = len(picked) < MAX_BRIDGED_TABLES
            tables = self._with_bridges(table, picked) if is_leading else [table]
            more = [
                self._narrowed(t, asked) for t in tables if t.name not in {p.name for p in picked}
            ]
            cost = estimate_tokens(annotated(self.profile, more, Detail.NAMES)) + JOIN_TOKENS * len(
                more
            )
            if cost <= room:
                picked += more
                room -= cost
        return picked

    def _with_bridges(self, table: Table, picked: Sequence[Table]) -> list[Table]:
        have = {other.name for other in picked}
        routes = shortest_routes(self.profile.foreign_keys, have, table.name)
        on_the_way = {
            name for fk in (routes[0] if routes else ()) for name in (fk.table, fk.parent)
        }
        names = sorted((on_the_way | {table.name}) - have)
        return [found for name in names if (found := self.profile.schema.table(name))]

    @staticmethod
    def _narrowed(table: Table, asked: set[str]) -> Table:
        """A very wide table keeps its keys, the columns asked about, and its first few."""
        ranked = sorted(table.columns, key=lambda c: -len(stems(c.name) & (asked | {"id"})))
        kept = set(ranked[:MAX_PICKED_COLUMNS])
        return replace(table, columns=tuple(column for column in table.columns if column in kept))

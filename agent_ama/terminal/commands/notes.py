"""Notes and saved questions."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

from agent_ama.answering.direct import answer_sql
from agent_ama.chat.view import rows_of
from agent_ama.conversation import MemoryRecord, Question, Turn
from agent_ama.errors import AmaError, QueryError
from agent_ama.events import Answer
from agent_ama.knowledge.changed_columns import cause_of, is_about_types
from agent_ama.knowledge.moving import has_its_dates
from agent_ama.knowledge.notes import as_file, read_notes, tidy_note
from agent_ama.knowledge.saved import bind, fitted, notes_on_age, parameters, signature, unfit
from agent_ama.outputs.saving import as_path
from agent_ama.routines.period_notes import period_notes, unrecorded, what_moves
from agent_ama.routines.timing import as_read_now, timings_of
from agent_ama.sources.query import Query
from agent_ama.store.store import Kept, Saved
from agent_ama.support.safe_text import without_secrets
from agent_ama.support.text import counted
from agent_ama.terminal.commands.saved_names import claim, find, from_where
from agent_ama.terminal.commands.words import split
from agent_ama.terminal.saving import save_file
from agent_ama.terminal.session import Session
from agent_ama.terminal.tables import CAUTION, listing
from agent_ama.wording.corrections import understood

T = TypeVar("T")
NOTES_USAGE = "Type /notes, or /notes edit N TEXT, delete N, export FILE or import FILE."


def remember(session: Session, text: str) -> None:
    session.screen.draw(session.screen.run(lambda: session.chat.remember(text)))


def _with_its_effect(session: Session, note: str, origin: str = "") -> str:
    effects = (one for one in session.database.corrections.items if one.note in note)
    return "\n".join([note + origin, *dict.fromkeys(map(understood, effects))])


def notes(session: Session, argument: str = "") -> None:
    action, _, rest = argument.partition(" ")
    library, draw = session.library, session.screen.draw
    # Its own come first, so that their numbers do not hang on what other data has.
    kept = sorted(library.notes(), key=lambda note: bool(library.origin(note)))
    if not action:
        texts = (_with_its_effect(session, note.item, from_where(session, note)) for note in kept)
        lines = [(str(n), text) for n, text in enumerate(texts, 1)]
        lines += [
            ("shared", _with_its_effect(session, note)) for note in session.options.shared_notes
        ]
        draw(listing(lines) if lines else "There are no notes yet. Add one with /remember.")
    elif action in ("edit", "delete"):
        number, _, text = rest.strip().partition(" ")
        if not (number.isdecimal() and 0 < int(number) <= len(kept)):
            raise AmaError(f"There is no note {number}. /notes shows their numbers.")
        old = kept[int(number) - 1]
        new = tidy_note(without_secrets(text)) if action == "edit" else None
        if _may_change(session, old, verb := "Change" if new else "Delete"):
            _change_note(session, old, new, verb)
            draw(f"{verb}d the note{from_where(session, old)}: {old.item}")
    elif action == "export" and rest:
        text = as_file([note.item for note in library.notes()])
        save_file(
            session,
            as_path(rest),
            lambda draft: draft.write_text(text, "utf-8") and counted(len(kept), "note"),
        )
    elif action == "import" and rest:
        draw(f"Added {counted(session.library.add_notes(*read_notes(as_path(rest))), 'note')}.")
    else:
        raise AmaError(NOTES_USAGE)


def _change_note(session: Session, old: Kept[str], new: str | None, verb: str) -> None:
    """Other data may have the same note, which would take the place of this one."""
    library = session.library
    copies = [one for one in library.copies_of(old.item) if one != old]
    session.store.change_note(old, new)
    for copy in copies:
        if session.screen.interactive and _may_change(session, copy, verb):
            session.store.change_note(copy, new)
        else:
            session.screen.say(f"The same note from {library.origin(copy)} still holds.", CAUTION)


def save(session: Session, name: str) -> None:
    # Not the view: the query behind `/rows` holds values of the records, secret ones included.
    turn, database = session.transcript.current, session.database
    answer, result = rows_of(turn.answer if turn else None)
    if answer.evidence[1:]:
        raise AmaError(
            "That answer rests on several queries. Keep it with /routine NAME, or ask for one "
            "table, and save that."
        )
    if not (turn and result.source):
        raise AmaError("Only a plain query can be saved, not a calculation or a list of tables.")
    name = claim(session, name, "/save top_sellers")
    question = turn.records[0].question.text if turn.records else answer.question
    timing = timings_of(turn, (), database).get(result.source)
    session.library.save(saved := Saved(name, question, result.source, timing))
    session.screen.draw(
        f"Saved. Run it again with: /run {signature(saved, database)}",
        *filter(None, [what_moves(saved.sql, timing, database)]),
    )


def unsave(session: Session, name: str) -> None:
    if not (kept := session.library.saved().get(name := name.lower())):
        raise AmaError(f"Nothing is saved as {name}. /run lists what is.")
    if not _may_change(session, kept, "Delete"):
        return
    session.store.unsave(kept)
    said = f"Deleted {name}{from_where(session, kept)}."
    if other := session.library.saved().get(name):
        said += f" The one from {session.library.origin(other)} now takes its place."
    session.screen.draw(said)


def _may_change(session: Session, kept: Kept[T], verb: str) -> bool:
    if not (origin := session.library.origin(kept)):
        return True
    if not session.screen.interactive:
        raise AmaError(
            f"That was saved on {origin}, and was kept. To {verb.lower()} it, open that data, or "
            "do so in a terminal. To stop using it here, use /inherit none."
        )
    question = f"That was saved on {origin}. {verb} it there too, and for all data like it?"
    return session.screen.confirm(question)


def run(session: Session, argument: str = "") -> None:
    if not argument:
        lines = [_line(session, kept) for kept in session.library.saved().values()]
        session.screen.draw(listing(lines) if lines else "Nothing is saved yet. Use /save NAME.")
        return
    name, *values = split(argument)
    try:
        kept = find(session, name)
        if kept.item.routine and values:
            raise AmaError(f"{name} is a routine, which takes no values. Type: /run {name}")
        turn = (
            None
            if kept.item.routine
            else session.screen.run(partial(_rerun, kept, values, session))
        )
    except AmaError as error:
        turn = Turn(Answer("", "failed", str(error), cause=error))
    if turn:
        session.add(replace(turn, answer=replace(turn.answer, question=f"/run {argument}")))
    else:
        from agent_ama.terminal.commands.routine import run_in_the_chat

        run_in_the_chat(session, kept)


def _line(session: Session, kept: Kept[Saved]) -> tuple[str, str]:
    saved = kept.item
    about = f"A routine of {saved.question}" if saved.routine else saved.question
    if not saved.routine:
        with suppress(AmaError):  # Running it will say why it does not fit.
            saved, _ = fitted(kept, session.library)
    return signature(saved, session.database), about + from_where(session, kept)


def _rerun(kept: Kept[Saved], values: list[str], session: Session) -> Turn:
    database = session.database
    then = session.library.shape_then(kept)
    timing = as_read_now(kept.item.sql, kept.item.timing, then, database)
    saved, remarks = fitted(replace(kept, item=replace(kept.item, timing=timing)), session.library)
    if (
        values[1:]
        and [p.is_text for p in parameters(saved, database) if p.name != "rows"] == [True]
        and not values[-1].isdecimal()
    ):
        values = [" ".join(values)]  # /run by_city New York
    sql, notes = bind(saved, values, database)
    answer = answer_sql(sql, database)
    used = f"your saved question {saved.name}{from_where(session, kept)}"
    if isinstance(error := answer.cause, QueryError) and is_about_types(error):
        raise unfit(kept, sql, cause_of(error, sql, database), session.library)
    if not answer.result:
        return Turn(replace(answer, used=(used,)))
    remarks += notes_on_age(kept, answer.result, session.library)
    timing = saved.timing or unrecorded(saved.sql, saved.question, database)
    timing = timing if has_its_dates(sql, timing, database) else None
    notes = [*period_notes(sql, timing, database), *remarks, *notes]
    query = Query.parse(sql, database.known_schema, database.dialect)
    record = MemoryRecord(
        Question(" ".join([saved.question, *(f"(for {value})" for value in values)])),
        sql=sql,
        tables=tuple(table.name for table in query.tables()) if query else (),
    )
    answer = replace(answer, notes=(*notes, *answer.notes), used=(used, *answer.used))
    return Turn(answer, (record,), timings={sql: timing} if timing else {})

"""Notes and saved questions."""

import re
from dataclasses import replace
from functools import partial

from agent_ama.answering.direct import answer_sql
from agent_ama.errors import AmaError
from agent_ama.events import Answer
from agent_ama.knowledge.notes import as_file, read_notes, tidy_note
from agent_ama.knowledge.saved import bind, parameters, signature
from agent_ama.store import Saved
from agent_ama.support.safe_text import without_secrets
from agent_ama.support.text import counted, listed, shorten
from agent_ama.terminal.commands.browse import add_query
from agent_ama.terminal.commands.words import as_path, split
from agent_ama.terminal.outputs.saving import save_file
from agent_ama.terminal.session import Session, rows_of
from agent_ama.terminal.tables import listing

NOTES_USAGE = "Type /notes, or /notes edit N TEXT, delete N, export FILE or import FILE."


def remember(session: Session, text: str) -> None:
    session.store.add_notes(note := tidy_note(without_secrets(text)))
    session.screen.draw(f"I will remember, for this data: {note}")


def notes(session: Session, argument: str = "") -> None:
    action, _, rest = argument.partition(" ")
    kept, draw = session.store.notes(), session.screen.draw
    if not action:
        lines = [(str(number), note) for number, note in enumerate(kept, 1)]
        lines += [("shared", note) for note in session.options.shared_notes]
        draw(listing(lines) if lines else "There are no notes yet. Add one with /remember.")
    elif action in ("edit", "delete"):
        number, _, text = rest.strip().partition(" ")
        if not (number.isdecimal() and 0 < int(number) <= len(kept)):
            raise AmaError(f"There is no note {number}. /notes shows their numbers.")
        old = kept[int(number) - 1]
        if action == "edit":
            session.store.change_note(old, tidy_note(without_secrets(text)))
        else:
            session.store.delete_note(old)
        draw(f"{'Changed' if action == 'edit' else 'Deleted'} the note: {old}")
    elif action == "export" and rest:
        save_file(
            session,
            as_path(rest),
            lambda draft: draft.write_text(as_file(kept), "utf-8") and counted(len(kept), "note"),
        )
    elif action == "import" and rest:
        draw(f"Added {counted(session.store.add_notes(*read_notes(as_path(rest))), 'note')}.")
    else:
        raise AmaError(NOTES_USAGE)


def save(session: Session, name: str) -> None:
    if not re.fullmatch(r"[\w-]{1,40}", name := name.lower()):
        raise AmaError(
            "A name is one word, of letters, digits, - and _; for example: /save top_sellers"
        )
    # Not the view: the query behind `/rows` holds values of the records, secret ones included.
    turn = session.transcript.current
    answer, result = rows_of(turn.answer if turn else None)
    if answer.evidence[1:]:
        raise AmaError("That answer rests on several queries. Ask for one table, and save that.")
    if not result.source:
        raise AmaError("Only a plain query can be saved, not a calculation or a list of tables.")
    is_taken = any(saved.name == name for saved in session.store.saved())
    if is_taken and not (session.screen.interactive and session.screen.confirm(f"Replace {name}?")):
        raise AmaError(f"{name} is taken, and was kept. Choose another name, or /unsave {name}.")
    question = turn.records[0].question.text if turn and turn.records else answer.question
    session.store.save(saved := Saved(name, question, result.source))
    session.screen.draw(f"Saved. Run it again with: /run {signature(saved, session.database)}")


def unsave(session: Session, name: str) -> None:
    if not session.store.unsave(name.lower()):
        raise AmaError(f"Nothing is saved as {name}. /run lists what is.")
    session.screen.draw(f"Deleted {name}.")


def run(session: Session, argument: str = "") -> None:
    known = {saved.name: saved for saved in session.store.saved()}
    if not argument:
        lines = [(signature(saved, session.database), saved.question) for saved in known.values()]
        session.screen.draw(listing(lines) if lines else "Nothing is saved yet. Use /save NAME.")
        return
    name, *values = split(argument)
    saved = known.get(name.lower())
    try:
        if not saved:
            there = (
                f"There are: {shorten(listed(list(known)), 300)}." if known else "Use /save first."
            )
            raise AmaError(f"Nothing is saved as {name}. {there}")
        answer = session.screen.run(partial(_rerun, saved, values, session))
    except AmaError as error:
        answer = Answer("", "failed", str(error), cause=error)
    asked_as = " ".join([saved.question, *(f"(for {value})" for value in values)]) if saved else ""
    add_query(session, replace(answer, question=f"/run {argument}"), asked_as)


def _rerun(saved: Saved, values: list[str], session: Session) -> Answer:
    database = session.database
    if (
        values[1:]
        and [p.is_text for p in parameters(saved, database) if p.name != "rows"] == [True]
        and not values[-1].isdecimal()
    ):
        values = [" ".join(values)]  # /run by_city New York
    sql, notes = bind(saved, values, database)
    answer = answer_sql(sql, database)
    return replace(
        answer, notes=(*notes, *answer.notes), used=(f"your saved question {saved.name}",)
    )

"""Keep a conversation's questions, and ask them again of newer data."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from functools import partial

from agent_ama.chat.findings import findings
from agent_ama.conversation import Progress, Routine, RoutineStep, Turn
from agent_ama.errors import AmaError, StoreError
from agent_ama.profile.profiler import Profiler
from agent_ama.routines.period_notes import dates_in_code, what_is_compared, what_moves
from agent_ama.routines.progress import days_covered, progress_of, standstill
from agent_ama.routines.running import Runner
from agent_ama.routines.steps import step_of
from agent_ama.store.store import Kept, Saved
from agent_ama.support.text import counted, listed, shorten
from agent_ama.terminal.commands.saved_names import claim, find, from_where
from agent_ama.terminal.session import Session
from agent_ama.terminal.tables import CAUTION, listing
from agent_ama.vocabulary.calendar import spelt


def routine(session: Session, name: str = "") -> None:
    if not name:
        return _list(session)
    turns = session.transcript.turns
    kept: list[tuple[Turn, RoutineStep]] = []
    found = findings(turns, session.database)
    left_out = found.left_out
    for turn in found.turns:
        try:
            kept.append((turn, step_of(turn, turns, session.chart_kinds, session.database)))
        except AmaError as reason:
            left_out.append(f'Left out "{shorten(turn.answer.question, 100)}", as {reason}.')
    if not kept:
        raise AmaError(" ".join([*left_out, "There is nothing to keep yet. Ask a question first."]))
    name = claim(session, name, "/routine weekly")
    answers, steps = [turn.answer for turn, _ in kept], tuple(step for _, step in kept)
    covered = session.screen.run(partial(days_covered, answers, session.database))
    made = Routine(steps, progress_of(answers, covered))
    session.library.save(Saved(name, counted(len(steps), "question"), "", routine=made))
    session.screen.draw(
        f"Saved the routine {name}, of {counted(len(steps), 'question')}.",
        listing(list(_described(session, steps))),
        *left_out,
        "",
        f"Run it here with /run {name}, or on newer data with: "
        f"--db FILE --routine {name} --report {name}.html",
    )
    return None


def _described(session: Session, steps: tuple[RoutineStep, ...]) -> Iterator[tuple[str, str]]:
    for number, step in enumerate(steps, 1):
        said = [what_moves(one.sql, one.timing, session.database) for one in step.queries]
        said += [
            f"Stays: {listed(one.borrowed)}, taken from an earlier result."
            for one in step.queries
            if one.borrowed
        ]
        said += [dates_in_code(one.code) for one in step.queries]
        if step.analysis and step.analysis.name == "drivers":
            said.append(what_is_compared(step.analysis.arguments))
        yield str(number), shorten(step.question, 200)
        yield from (("", text) for text in dict.fromkeys(said) if text)


def _list(session: Session) -> None:
    lines = []
    for name, kept in session.library.saved().items():
        if made := kept.item.routine:
            lines.append((name, kept.item.question + from_where(session, kept)))
            lines += [("", shorten(step.question, 100)) for step in made.steps]
    session.screen.draw(
        listing(lines) if lines else "There are no routines yet. Ask, then type /routine NAME."
    )


def run_in_the_chat(session: Session, kept: Kept[Saved]) -> None:
    turns, remarks, progress = _run(session, kept, session.chat.profiler)
    for turn in turns:
        _announce(session, turn)
        session.add(turn)
    session.screen.draw(*remarks)
    if all(turn.answer.status != "failed" for turn in turns):
        _record(session, kept, progress)


def run_unattended(session: Session, name: str, report: str | None) -> None:
    """Sets `has_failed` if any step fails, or the report cannot be saved."""
    from agent_ama.terminal.commands.report import save_report, unattended_report_path

    kept = find(session, name, "routine")
    if not kept.item.routine:
        raise AmaError(f'{name} is a saved question. Run it with: --ask "/run {name}"')
    path = unattended_report_path(session, report) if report else None
    turns, remarks, progress = _run(session, kept, Profiler(session.database))
    answers = [turn.answer for turn in turns if turn.answer.status != "failed"]
    session.has_failed = len(answers) < len(turns)
    for turn in turns:
        if session.screen.as_json or not path:
            _announce(session, turn)
            session.screen.show(turn.answer)
    for remark in remarks:
        session.screen.say(remark)
    if path and not answers:
        session.screen.say(f"Nothing ran, so {path} was not written.", "red")
    elif path:
        title = kept.item.name.replace("_", " ").replace("-", " ").capitalize()
        title += " (incomplete)" * session.has_failed
        ran = zip(kept.item.routine.steps, (turn.answer for turn in turns), strict=True)
        failed = {answer.text: step for step, answer in ran if answer.status == "failed"}
        try:
            save_report(
                session, path, answers, title=title, remarks=remarks, failed=failed, replace=True
            )
        except AmaError as error:
            session.screen.say(str(error), "red")
            session.has_failed = True
    if not session.has_failed:
        _record(session, kept, progress)


def _record(session: Session, kept: Kept[Saved], progress: Progress) -> None:
    """A look at older data does not set it back."""
    made = kept.item.routine
    if not made or (progress.end and made.progress.end and progress.end < made.progress.end):
        return
    try:
        session.store.change_routine(kept, replace(made, progress=replace(progress, was_run=True)))
    except StoreError as error:
        session.screen.say(f"This run was not recorded. {error}", CAUTION)


def _announce(session: Session, turn: Turn) -> None:
    if not session.screen.as_json and turn.answer.status != "failed":
        session.screen.draw(f"› {turn.answer.question}")


def _run(
    session: Session, kept: Kept[Saved], profiler: Profiler
) -> tuple[list[Turn], list[str], Progress]:
    """A turn for each step, what the reader must know of the whole, and how far it got."""
    assert kept.item.routine
    made, database = kept.item.routine, session.database
    if origin := session.library.origin(kept):  # The reader of a report need not know of it.
        session.screen.say(f"The routine {kept.item.name} was saved on {origin}.", "dim")
    runner = Runner(session.library.shape_then(kept), profiler, session.chart_kinds)
    turns = session.screen.run(lambda: [runner.run(step) for step in made.steps])
    failures = [turn.answer.text for turn in turns if turn.answer.status == "failed"]
    answers = [turn.answer for turn in turns if turn.answer.status != "failed"]
    covered = session.screen.run(partial(days_covered, answers, database))
    days = (
        f", whose dates run from {spelt(covered.first)} to {spelt(covered.last)}" if covered else ""
    )
    today = spelt(date.today())
    remarks = [f"The routine {kept.item.name} ran on {today}, on {database.name}{days}."]
    progress = progress_of(answers, covered)
    if answers and (stalled := standstill(made.progress, progress)):
        remarks.append(stalled)
    if failures:
        share = f"{len(failures)} of {counted(len(turns), 'question')}"
        remarks[:0] = [f"Incomplete: {share} could not be answered.", *failures]
    return turns, remarks, progress

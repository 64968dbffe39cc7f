"""Keep a conversation's questions, and ask them again of newer data."""

from collections.abc import Iterator, Sequence
from functools import partial

from agent_ama.arrangement import Arrangement
from agent_ama.chat.findings import findings
from agent_ama.chat.freshness import as_of_now
from agent_ama.conversation import Routine, RoutineStep, Turn
from agent_ama.errors import AmaError, StoreError
from agent_ama.profile.profiler import Profiler
from agent_ama.routines.history import ThisRun
from agent_ama.routines.outcome import Outcome, run_routine
from agent_ama.routines.period_notes import dates_in_code, what_is_compared, what_moves
from agent_ama.routines.progress import days_covered, progress_of
from agent_ama.routines.steps import step_of
from agent_ama.store.store import Kept, Saved
from agent_ama.support.text import counted, listed, shorten
from agent_ama.terminal.commands.report import arrangement_for, save_report, unattended_report_path
from agent_ama.terminal.commands.saved_names import claim, find, from_where
from agent_ama.terminal.session import Session
from agent_ama.terminal.tables import CAUTION, listing


def routine(session: Session, name: str = "") -> None:
    if not name:
        return _list(session)
    turns = session.transcript.turns
    kept: list[tuple[Turn, RoutineStep]] = []
    found = findings(turns, session.database)
    left_out = found.left_out
    profile = session.screen.run(session.chat.profiler)
    for turn in found.turns:
        try:
            kept.append((turn, step_of(turn, turns, session.chart_kinds, profile)))
        except AmaError as reason:
            left_out.append(f'Left out "{shorten(turn.answer.question, 100)}", as {reason}.')
    if not kept:
        raise AmaError(" ".join([*left_out, "There is nothing to keep yet. Ask a question first."]))
    name = claim(session, name, "/routine weekly")
    steps = tuple(step for _, step in kept)
    first = session.screen.run(partial(_first_run, session, kept))
    made = Routine(steps, first.run.progress, arrangement_for(session, [turn for turn, _ in kept]))
    replaced = session.library.saved().get(name)
    earlier = first.carried_over(session.store.runs(replaced) if replaced else ())
    runs = first.kept_with(earlier, session.transcript.thread)
    session.library.save(Saved(name, counted(len(steps), "question"), "", routine=made), runs)
    session.screen.draw(
        f"Saved the routine {name}, of {counted(len(steps), 'question')}.",
        listing(list(_described(session, steps))),
        *left_out,
        "",
        f"Run it here with /run {name}, or on newer data with: "
        f"--db FILE --routine {name} --report {name}.html",
    )
    return None


def _first_run(session: Session, kept: Sequence[tuple[Turn, RoutineStep]]) -> ThisRun:
    """The conversation's own figures. A resumed one has kept only some rows, of older data."""
    answers = as_of_now(session.transcript, [turn for turn, _ in kept])
    turns = [
        Turn(answer, timings={e.sql: q.timing for e, q in pairs if e.sql and q.timing})
        for answer, (_, step) in zip(answers, kept, strict=True)
        for pairs in [zip(answer.evidence, step.queries, strict=False)]
    ]
    progress = progress_of(answers, days_covered(answers, session.database))
    return ThisRun(turns, progress, session.chat.profiler())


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
    done = _run(session, kept, session.chat.profiler)
    for turn in done.turns:
        _announce(session, turn)
        session.add(turn)
    session.screen.draw(*done.remarks)
    if session.arrangement == Arrangement():  # A report of it, or the routine saved again, has it.
        session.arrangement, session.arranged = done.arrangement, done.answers
    _record(session, kept, done, session.transcript.thread)


def run_unattended(session: Session, name: str, report: str | None) -> None:
    """Sets `has_failed` if any step fails, or the report cannot be saved."""
    kept = find(session, name, "routine")
    if not kept.item.routine:
        raise AmaError(f'{name} is a saved question. Run it with: --ask "/run {name}"')
    path = unattended_report_path(session, report) if report else None
    done = _run(session, kept, Profiler(session.database))
    session.has_failed = bool(done.failed)
    for turn in done.turns:
        if session.screen.as_json or not path:
            _announce(session, turn)
            session.screen.show(turn.answer)
    for remark in done.remarks:
        session.screen.say(remark)
    if path and not done.answers:
        session.screen.say(f"Nothing ran, so {path} was not written.", "red")
    elif path:
        try:
            save_report(
                session,
                path,
                done.answers,
                arrangement=done.arrangement,
                title=kept.item.name.replace("_", " ").replace("-", " ").capitalize(),
                remarks=done.warnings,
                failed=done.failed,
                replace=True,
            )
        except AmaError as error:
            session.screen.say(str(error), "red")
            session.has_failed = True
            return  # Nobody has seen it, so it is not the last run.
    _record(session, kept, done)


def _record(session: Session, kept: Kept[Saved], done: Outcome, thread: int | None = None) -> None:
    try:
        if record := done.to_record(thread):
            session.store.record_run(kept, *record)
    except StoreError as error:
        session.screen.say(f"This run was not recorded. {error}", CAUTION)


def _announce(session: Session, turn: Turn) -> None:
    if not session.screen.as_json and turn.answer.status != "failed":
        session.screen.draw(f"› {turn.answer.question}")


def _run(session: Session, kept: Kept[Saved], profiler: Profiler) -> Outcome:
    if origin := session.library.origin(kept):  # The reader of a report need not know of it.
        session.screen.say(f"The routine {kept.item.name} was saved on {origin}.", "dim")
    return session.screen.run(
        partial(run_routine, kept, session.library, profiler, session.chart_kinds)
    )

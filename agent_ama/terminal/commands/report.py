"""Write up the findings as a document."""

import dataclasses
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from types import MappingProxyType

from agent_ama.arrangement import Arrangement
from agent_ama.chat.findings import findings, grounds
from agent_ama.chat.freshness import as_of_now
from agent_ama.chat.write_up import own_findings
from agent_ama.conversation import RoutineStep, Turn
from agent_ama.events import Answer
from agent_ama.meaning.data_facts import DataFacts
from agent_ama.outputs.reports.instructions import is_an_instruction, rearranged
from agent_ama.outputs.reports.seal import check_untouched
from agent_ama.outputs.reports.topics import topics_of
from agent_ama.outputs.reports.writing import WRITERS, write_report
from agent_ama.outputs.saving import as_path, explained, with_suffix
from agent_ama.terminal.commands.arranging import arrange, show
from agent_ama.terminal.saving import save_file
from agent_ama.terminal.session import Session


def report(session: Session, argument: str, *, is_one_page: bool = False) -> None:
    """With an instruction in place of a file, it only changes how the next one is arranged."""
    if as_path(argument).suffix.lower() in WRITERS or not is_an_instruction(argument):
        write_up(session, report_path(argument), is_one_page=is_one_page)
        return
    answers, facts = _gathered(session), DataFacts(session.database)
    topics = session.screen.run(partial(topics_of, answers, facts, session.arrangement))
    session.arrangement = rearranged(session.arrangement, topics, argument)
    show(session, answers, facts)


def write_up(session: Session, path: Path, *, is_one_page: bool = False) -> None:
    """At a keyboard, the findings are listed first, to be arranged. `is_one_page` does not last."""
    session.saver.check_place(path)
    answers = _gathered(session)
    is_for_once = is_one_page and not session.arrangement.is_one_page
    if is_for_once:
        session.arrangement = dataclasses.replace(session.arrangement, is_one_page=True)
    try:
        if session.is_live and not arrange(session, answers):
            session.screen.say("No report was written.")
        else:
            save_report(session, path, answers, arrangement=session.arrangement)
    finally:
        if is_for_once:
            session.arrangement = dataclasses.replace(session.arrangement, is_one_page=False)


def _gathered(session: Session) -> list[Answer]:
    """The answers as of now. The chat's arrangement is left referring to them."""
    found = findings(session.transcript.turns, session.database)
    for line in found.left_out:
        session.screen.say(line)
    if found.turns:
        asked = [turn.answer for turn in found.turns]
        answers = session.screen.run(partial(as_of_now, session.transcript, found.turns))
    else:
        asked = answers = session.screen.run(lambda: own_findings(session.chat.profiler()))
    session.arrangement, session.arranged = _arrangement_of(session, asked), asked
    return answers


def report_path(argument: str) -> Path:
    return with_suffix(argument, list(WRITERS))


def unattended_report_path(session: Session, argument: str) -> Path:
    """Refused before any work is done, if what is there may not be replaced."""
    session.saver.check_place(path := report_path(argument))
    if path.exists():
        with explained(path):
            check_untouched(path)
    return path


def save_report(
    session: Session,
    path: Path,
    answers: Sequence[Answer],
    *,
    arrangement: Arrangement = Arrangement(),  # noqa: B008 - It is frozen.
    title: str = "",
    remarks: Sequence[str] = (),
    failed: Mapping[str, RoutineStep] = MappingProxyType({}),
    replace: bool = False,
) -> None:
    """`remarks` stand under the title; `failed` has the step that each of some of them is about.

    With `replace`, an untouched report goes unasked.
    """
    write = partial(
        write_report,
        answers=answers,
        database=session.database,
        suffix=path.suffix,
        arrangement=arrangement,
        chart_kinds=session.chart_kinds,
        title=title,
        remarks=remarks,
        failed=failed,
    )
    save_file(session, path, write, unasked=check_untouched if replace else None)


def arrangement_for(session: Session, turns: Sequence[Turn]) -> Arrangement:
    """What a routine of `turns` keeps of the user's choice. A remark is about today's figures."""
    chosen = _arrangement_of(session, [turn.answer for turn in turns])
    choices = tuple(dataclasses.replace(one, remark="") for one in chosen.choices)
    return dataclasses.replace(chosen, choices=choices, remark="")


def _arrangement_of(session: Session, answers: Sequence[Answer]) -> Arrangement:
    now, before = list(map(grounds, answers)), map(grounds, session.arranged)
    positions = {old: now.index(one) for old, one in enumerate(before) if one in now}
    return session.arrangement.moved(positions)

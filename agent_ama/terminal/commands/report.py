"""Write up the findings as a document."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from types import MappingProxyType

from agent_ama.arrangement import Arrangement
from agent_ama.chat.findings import findings
from agent_ama.conversation import RoutineStep, Turn
from agent_ama.errors import AmaError
from agent_ama.events import Answer
from agent_ama.outputs.reports.seal import condition_of
from agent_ama.outputs.reports.writing import WRITERS, write_report
from agent_ama.terminal.commands.export import with_suffix
from agent_ama.terminal.commands.freshness import as_of_now
from agent_ama.terminal.saving import check_place, explained, save_file
from agent_ama.terminal.session import Session


def report(session: Session, argument: str) -> None:
    path = report_path(argument)
    found = findings(session.transcript.turns, session.database)
    answers = session.screen.run(lambda: as_of_now(session, found.turns))
    for line in found.left_out:
        session.screen.say(line)
    save_report(session, path, answers)


def report_path(argument: str) -> Path:
    return with_suffix(argument, list(WRITERS))


def unattended_report_path(session: Session, argument: str) -> Path:
    """Refused before any work is done, if what is there may not be replaced."""
    check_place(session, path := report_path(argument))
    if path.exists():
        with explained(path):
            _check_untouched(path)
    return path


def _check_untouched(path: Path) -> None:
    condition = condition_of(path) if path.stat().st_size else "untouched"
    if condition == "foreign":
        raise AmaError(
            f"{path} is not a report that Agent-AMA wrote, and such a file is never replaced. "
            "Choose another name, or move it away."
        )
    if condition == "edited":
        raise AmaError(
            f"{path} seems to have been edited since Agent-AMA wrote it, and was left as it is. "
            "Rename it to keep the edits, or delete it, or choose another name."
        )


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
    if not answers:
        raise AmaError("There is nothing to report yet. Ask a question first.")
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
    save_file(session, path, write, unasked=_check_untouched if replace else None)


def arrangement_for(session: Session, turns: Sequence[Turn]) -> Arrangement:
    """What the user last chose in this chat, with its positions those of `turns`."""
    arranged = list(getattr(session, "arranged", ()))
    answers = [turn.answer for turn in turns]
    positions = {old: answers.index(one) for old, one in enumerate(arranged) if one in answers}
    return getattr(session, "arrangement", Arrangement()).moved(positions)

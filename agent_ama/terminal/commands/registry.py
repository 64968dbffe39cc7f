"""The one list of commands, from which come dispatch, completion, /help and the manual's table."""

import difflib
from dataclasses import dataclass
from pkgutil import resolve_name

from agent_ama.errors import AmaError
from agent_ama.terminal.session import Session
from agent_ama.terminal.tables import listing


@dataclass(frozen=True)
class Command:
    """`handler` is "module:function" in this package, imported on first use.

    In `usage`, an argument is optional if it is in brackets.
    """

    usage: str
    summary: str
    handler: str

    @property
    def name(self) -> str:
        return self.usage.split()[0]

    @property
    def takes_a_path(self) -> bool:
        return "FILE" in self.usage or "SOURCE" in self.usage


COMMANDS = {
    command.name: command
    for command in (
        Command("/overview", "Say what the data holds", "analyse:overview"),
        Command("/quality [TABLE]", "Look for faults in the data", "analyse:quality"),
        Command("/insights [TABLE]", "Find what is most worth knowing", "analyse:insights"),
        Command("/compare [A B]", "Say what differs between two tables", "analyse:compare"),
        Command("/drivers [A B]", "Explain a change in the last answer", "analyse:drivers"),
        Command("/forecast [N]", "Carry the last answer on by N periods", "analyse:forecast"),
        Command("/more", "Show the next rows", "browse:more"),
        Command("/sort COLUMN [desc]", "Sort the whole result", "browse:sort"),
        Command(
            "/chart [KIND] [FILE]", "Draw the result, or save it as .png or .svg", "chart:chart"
        ),
        Command("/export FILE", "Save every row as .csv, .xlsx, .json or .md", "export:export"),
        Command(
            "/report FILE",
            "Write up the findings, or the data itself, as .html, .docx or .xlsx",
            "report:report",
        ),
        Command(
            "/rows [N]", "Show the records behind the answer, row N or finding N", "browse:rows"
        ),
        Command("/verify", "Work the last answer out a second way", "explain:verify"),
        Command("/why", "Show the steps, queries and checks behind it", "explain:why"),
        Command("/sent", "Show exactly what went to the model for it", "explain:sent"),
        Command("/tables", "List the tables", "browse:tables"),
        Command(
            "/describe [TABLE]",
            "Show what each column is taken to be, and why",
            "describe:describe",
        ),
        Command("/aside [TABLE]", "Show the titles, totals and notes set aside", "aside:aside"),
        Command("/read [TABLE] [HOW]", "Show how a sheet is read, or put that right", "read:read"),
        Command("/sql QUERY", "Run your own read-only query", "browse:sql"),
        Command("/remember TEXT", "Keep a definition for this database", "notes:remember"),
        Command(
            "/notes [ACTION]",
            "List notes; or edit N TEXT, delete N, export FILE, import FILE",
            "notes:notes",
        ),
        Command("/save NAME", "Keep the last question and its query as approved", "notes:save"),
        Command(
            "/run [NAME] [VALUES]", "Run a saved question or routine, or list them", "notes:run"
        ),
        Command(
            "/routine [NAME]", "Keep these questions to run again, or list them", "routine:routine"
        ),
        Command("/unsave NAME", "Delete a saved question or routine", "notes:unsave"),
        Command(
            "/inherit FILE|none",
            "Use what was saved on another file of this business, or on none",
            "inherit:inherit",
        ),
        Command("/threads", "List the saved conversations", "sessions:threads"),
        Command("/resume [ID]", "Go on with one of them", "sessions:resume"),
        Command("/new", "Start a new conversation", "sessions:new"),
        Command(
            "/forget [ID|all]",
            "Delete this conversation, another, or all of this data's, for good",
            "sessions:forget",
        ),
        Command("/open SOURCE", "Open other data", "sessions:open_source"),
        Command("/model [SPEC]", "Show or change the model", "sessions:model"),
        Command("/usage", "Show calls, tokens and rate limits", "explain:usage"),
        Command("/graph", "Draw the agent's graph", "explain:graph"),
        Command("/help", "List the commands", "registry:show_help"),
    )
}
_ALSO_CALLED = {
    "/plot": "/chart", "/schema": "/describe", "/history": "/threads", "/clear": "/new",
    "/next": "/more", "/explain": "/why", "/download": "/export", "/order": "/sort",
}  # fmt: skip


def dispatch(session: Session, line: str) -> None:
    name, *rest = line.split(maxsplit=1)
    if not (command := COMMANDS.get(name.lower())):
        close = difflib.get_close_matches(name.lower(), [*COMMANDS, *_ALSO_CALLED, "/exit"], 1)
        advice = (
            f"Did you mean {_ALSO_CALLED.get(close[0], close[0])}?"
            if close
            else "/help lists them."
        )
        raise AmaError(f"There is no such command. {advice}")
    wanted = command.usage.split()[1:]
    if (rest and not wanted) or (not rest and wanted and not wanted[0].startswith("[")):
        raise AmaError(f"Type it as: {command.usage}")
    session.apply_corrections()
    resolve_name(f"{__package__}.{command.handler}")(session, *rest)


def show_help(session: Session) -> None:
    session.screen.draw(
        'Ask in plain words. Follow-ups such as "and last year?" work, and so do '
        '"plot sales by month", "save that as Excel", "make a one-page report" and '
        '"remember that ...".\n',
        listing(
            [
                *((command.usage, command.summary) for command in COMMANDS.values()),
                ("/report drop 2", "Arrange the next report; also keep, order, title, remark"),
                ("1, 2, …", "Pick one of the choices, readings or corrections just offered"),
                ("Tab, Ctrl-R", "Complete a name; search what you typed before"),
                ("Ctrl-C", "Stop the current question"),
                ("exit", "Leave (also quit, or Ctrl-D)"),
            ]
        ),
    )

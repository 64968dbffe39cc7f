"""Read-only tools for other agents, under the same limits and privacy settings as the chat."""

from collections.abc import Callable
from dataclasses import replace

from agent_ama.brief.descriptions import all_or_none, descriptions_of
from agent_ama.checks.query_run import QueryRun
from agent_ama.checks.sql.as_written import run_as_written
from agent_ama.errors import AmaError, QueryError, WriteRefusedError
from agent_ama.events import Answer, Result, json_cell
from agent_ama.privacy.outgoing import outgoing
from agent_ama.privacy.redaction import Redactor
from agent_ama.profile.profiler import Profile
from agent_ama.profile.schema_text import Detail, annotated
from agent_ama.support.text import shorten
from agent_ama.wording.corrections import CORRECTION

MAX_SCHEMA_CHARACTERS = 20_000
WITHHELD = "The rows are withheld by Agent-AMA's privacy settings."
NOTES_WITHHELD = (
    "Agent-AMA has notes on these rows, which may change their meaning, but could quote what is "
    "withheld. Ask again without the withheld columns to see them."
)
NO_ANSWER = "I could not answer that. Try asking another way."


class SharedTools:
    """`schema` and `query` are plain typed functions, which agent frameworks take as they are."""

    def __init__(self, profile: Callable[[], Profile], redactor: Redactor) -> None:
        self._profile = profile
        self._redactor = redactor
        self._has_withheld = False

    def schema(self, tables: str = "") -> str:
        """Describe the tables, columns and joins; or only the tables named, with commas."""
        profile = self._profile()
        names = [name.strip() for name in tables.split(",") if name.strip()]
        if unknown := [name for name in names if not profile.schema.table(name)]:
            return f"There is no table {unknown[0]}."
        chosen = [t for t in map(profile.schema.table, names) if t] or profile.schema.offered
        told = all_or_none(descriptions_of(profile, chosen))
        text = annotated(profile, chosen, Detail.LISTS, shapes=True, descriptions=told)
        text = outgoing(text, profile)
        if len(text) > MAX_SCHEMA_CHARACTERS and not names:
            text = "Ask for some of these tables by name: " + ", ".join(t.name for t in chosen)
        return f"A {profile.database.title} database.\n{shorten(text, MAX_SCHEMA_CHARACTERS)}"

    @property
    def reading_notes(self) -> tuple[str, ...]:
        """What was read from each file, and what was set aside. For the user, not for a model."""
        return self._profile().schema.notes

    def query(self, sql: str) -> dict[str, object]:
        """Run one read-only SQL query. Gives its columns and up to 1,000 rows, or an error."""
        return dict(outgoing(self._query(sql), self._profile(), sql))

    def _query(self, sql: str) -> dict[str, object]:
        profile = self._profile()
        try:
            run = run_as_written(sql, profile.database, profile)
        except AmaError as error:
            may_quote_data = isinstance(error, QueryError) and not isinstance(
                error, WriteRefusedError
            )
            said = self._redactor.problems(QueryRun(sql, error=str(error)), (), sql, profile)
            return {"error": said[0].removeprefix("Error: ") if may_quote_data else str(error)}
        assert run.result
        rows = self._rows(run.result)
        if run.notes and self._redactor.is_open(run.result, profile):  # A note can quote the data.
            return rows | {"notes": run.notes}
        return rows | {"notes": [NOTES_WITHHELD]} if run.notes and rows["columns"] else rows

    def _rows(self, result: Result) -> dict[str, object]:
        if not (shown := self._redactor.rows(result, self._profile())):
            return {"columns": [], "rows": [], "truncated": False, "note": WITHHELD}
        return {
            "columns": list(shown.columns),
            "rows": [[json_cell(cell) for cell in row] for row in shown.rows],
            "truncated": shown.truncated,
            "total_rows": shown.total_rows,
        }

    def for_another_model(self, answer: Answer) -> dict[str, object]:
        """An answer as JSON. If any row must be kept back, so is all that could quote it."""
        return dict(outgoing(self._answer(answer), self._profile(), answer.question))

    def _answer(self, answer: Answer) -> dict[str, object]:
        profile = self._profile()
        is_analysis = answer.question.startswith("/")
        results = [one.result for reading in answer.readings for one in reading.evidence]
        if (
            answer.analysis or answer.is_a_note
        ) and profile.private:  # Even a span of time is stored data.
            is_open, self._has_withheld = False, True
        elif results:
            is_open = all(self._redactor.is_open(result, profile) for result in results)
            self._has_withheld |= not is_open
        else:  # A reply with no query may repeat an earlier answer.
            is_open = not (self._has_withheld and answer.status == "answered" and not answer.wish)
        if answer.status == "failed" and not answer.cause:  # An engine's error can quote a value.
            return replace(answer, text=NO_ANSWER).as_json()
        if answer.status == "failed" and is_analysis:
            reason = self._redactor.refusal(answer.text, answer.question, profile)
            return replace(answer, text=reason).as_json()
        if is_open:
            return answer.as_json()
        shown = [self._rows(one.result) for one in answer.evidence]
        notes = (NOTES_WITHHELD,) if answer.notes and any(rows["columns"] for rows in shown) else ()
        used = tuple(one for one in answer.used if not one.startswith(CORRECTION))  # It quotes.
        hidden = replace(answer, text=WITHHELD, notes=notes, evidence=(), choices=(), used=used)
        bare = replace(hidden, alternatives=(), causes=(), hints=(), movement=None).as_json()
        evidence = [{"title": "", "sql": None, "how": None, **rows} for rows in shown]
        return bare | (shown[-1] if shown else {}) | {"evidence": evidence}

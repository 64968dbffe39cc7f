"""The state of one run of the loop: the queries tried, what the model is told, and when to stop."""

import re
from collections.abc import Sequence
from dataclasses import replace

from langchain_core.messages import AIMessage

from agent_ama.answering.candidate import Approach, Candidate, Ending
from agent_ama.answering.citations import Citations
from agent_ama.answering.evidence import plain_sentence
from agent_ama.answering.expanding import run_short
from agent_ama.answering.prose import grounds_for, judge, needs_a_model
from agent_ama.answering.queries import run_and_record
from agent_ama.brief.briefer import Brief
from agent_ama.checks.query_run import Finding, QueryRun
from agent_ama.checks.sentence.check import Checked, check_reply, check_sentence
from agent_ama.errors import WriteRefusedError
from agent_ama.events import Answer, Result, Step
from agent_ama.models.replies import Reply, final_words, plain_text, read_reply, split_off_title
from agent_ama.privacy.redaction import Redactor
from agent_ama.sources.dialects import literal
from agent_ama.support.tasks import report
from agent_ama.support.text import shorten
from agent_ama.wording.excerpt import excerpt

MAX_MODEL_CALLS = 7
MAX_OBSERVATION_CHARACTERS = 2_000
ROWS_WITHHELD = "It ran. The user sees the rows; you may not."
NOT_USED = "A sentence was not used:"
ALL_TOOLS_OFFERED = "You now have every tool. Carry on."
_MAKE = re.compile(r"\s*\[MAKE\]|\A\W*MAKE\W*\Z")


class Workspace:
    """Each finding, and each fault in the model's words, is put to the model once."""

    def __init__(self, brief: Brief, approach: Approach, redactor: Redactor) -> None:
        self.brief = brief
        self.request = approach.prompt(redactor.brief(brief))
        self.redactor = redactor
        self.citations = Citations(brief)
        self.wants_every_tool = False
        self.analysis: Answer | None = None
        self._has_offered_words = False
        self._approach = approach
        self._replies: list[AIMessage] = []
        self._runs: list[QueryRun] = []
        self._objected_to: list[QueryRun] = []
        self._superseded: list[QueryRun] = []
        self._listing: QueryRun | None = None
        self._told: set[str] = set()
        self._owes_a_reply = False
        self._is_content = False
        self._sentence = self._mended = self._wording = ""
        self._has_retried = self._is_made_good = self._sees_a_wish = False
        self._without_rows: Candidate | None = None

    @property
    def is_over(self) -> bool:
        if self._without_rows and self._without_rows.ending == Ending.READ_ONLY:
            return True
        setbacks = sum(bool(run.error) or run in self._objected_to for run in self._runs)
        if len(self._replies) >= MAX_MODEL_CALLS or setbacks > self._approach.max_retries:
            return True
        return self._is_content and not self._owes_a_reply

    @property
    def calls(self) -> int:
        return len(self._replies)

    @property
    def accepted_sql(self) -> str:
        """The last query as it ran, unless it failed or the model has yet to hear an objection."""
        run = self._runs[-1] if self._runs and not self._owes_a_reply else None
        return (run.sql or "") if run and run.result and not self._without_rows else ""

    def refuse_analysis(self, sql: str) -> None:
        """The query that it was for, if any, gives way to the next."""
        self._objected_to += [run for run in self._runs if sql and run.sql == sql]
        self._owes_a_reply = True

    def take_analysis(self, answer: Answer, *, is_the_end: bool) -> None:
        self.analysis, self._is_content = answer, is_the_end

    @property
    def has_rows(self) -> bool:
        return any(run.result for run in self._runs)

    @property
    def has_answered(self) -> bool:
        """Whether a further call could only improve on what the model has already given."""
        return self._has_offered_words and not (self._runs and self._runs[-1].error)

    def hear(self, message: AIMessage) -> str | None:
        """Take in a reply. Returns what the model must be told, if its words cannot stand."""
        self._replies.append(message)
        self._owes_a_reply = self._is_content = False
        sentences = [str(call["args"].get("answer") or "") for call in message.tool_calls]
        self.citations.notice(message.text, *sentences)
        says_make = any(map(_MAKE.search, (final_words(message), *sentences)))
        self._sees_a_wish |= says_make
        if message.tool_calls:
            self._without_rows, self._has_offered_words = None, any(sentences)
            return None
        if says_make and not self._runs:
            self._without_rows = Candidate(Ending.UNBACKED)
            return None
        reply = read_reply(message, after_rows=self.has_rows)
        reply = replace(reply, words=_MAKE.sub("", reply.words).strip())
        self._has_offered_words = bool(reply.words)
        if reply.marker == "TOOLS" and not self.wants_every_tool:
            self.wants_every_tool = True
            return ALL_TOOLS_OFFERED
        if self._runs and not self._approach.needs_words:
            return None
        return self._once(self._objection_to(reply))

    def _objection_to(self, reply: Reply) -> str:
        if self._rested_on() and reply.marker in (None, "CHAT"):
            return self._offer(reply.words, saw_rows=True) if reply.words else ""
        passages = self.citations.behind(reply.words, has_rows=False)
        reply = replace(reply, words=self.citations.without_marks(reply.words))
        judgement = judge(reply, self.brief, passages)
        self._without_rows = judgement.candidate
        gave_up_on_a_query = self._runs and self._runs[-1].error
        return "" if gave_up_on_a_query or not self._approach.needs_words else judgement.objection

    def _once(self, objection: str) -> str | None:
        if not objection or self._has_retried:
            return None
        self._has_retried = True
        return objection

    def run_query(
        self,
        written: str,
        sentence: str = "",
        code: str = "",
        sql: str = "",
        *,
        to_analyse: bool = False,
    ) -> str:
        """What the model is told of it. `sql` is what to run, if that is not what it wrote."""
        title, text = split_off_title(written)
        sentence = _MAKE.sub("", sentence).strip()
        if self._approach.is_short:
            return self._run_short(self.redactor.restore(text, literal))
        sql = sql or self.redactor.restore(text)
        earlier = [r for r in self._runs if r.written == sql and r.result and not r.result.code]
        if earlier and not code:
            self._runs.remove(run := earlier[0])
            self._superseded = [other for other in self._superseded if other is not run]
        else:
            try:
                run = run_and_record(
                    sql, code, self.brief, self._replies[-1], to_analyse=to_analyse
                )
            except WriteRefusedError as refusal:
                self._without_rows = Candidate(Ending.READ_ONLY)
                report(Step("Refused, as it would do more than read", kind="observation"))
                return f"Error: {refusal}"
            run = self._titled(run, title)
            self._sentence = self._mended = self._wording = ""
            self._is_made_good = False
            if not self._owes_a_reply:  # Otherwise it was sent before any objection was heard.
                self._superseded += [old for old in self._objected_to if _may_replace(run, old)]
        self._runs.append(run)
        return self._observation(run, f"{written}\n{code}", sentence, is_a_repeat=bool(earlier))

    def _run_short(self, short: str) -> str:
        """It gets no second try, so there is nothing to tell the model."""
        self._runs.append(run_short(short, self.brief, self._replies[-1]))
        self._is_content = True
        return ""

    def _observation(self, run: QueryRun, written: str, sentence: str, is_a_repeat: bool) -> str:
        profile = self.brief.profile
        news = [f for f in run.objections if f.check not in self._told and self._approach.tells(f)]
        problems = self.redactor.problems(
            run, run.objections if run.error else news, written, profile
        )
        self._owes_a_reply |= bool(problems)
        if not run.result:
            return _bounded(problems)
        self._told.update(finding.check for finding in news)
        if problems:
            self._objected_to.append(run)
        if not self._approach.needs_words:
            self._is_content = True
            return _bounded(problems)
        objection = self._offer(sentence, saw_rows=is_a_repeat) if sentence else ""
        shown = self.redactor.rows(run.result, profile)
        is_stuck = is_a_repeat and not self._once(objection)
        is_settled = bool(self._sentence) or self._is_made_good
        self._is_content = is_settled or not shown or is_stuck
        if not shown:
            return _bounded([ROWS_WITHHELD, *problems])
        if self.redactor.is_open(run.result, profile):
            problems += _facts(run, news)
        return "\n".join([excerpt(shown).text, _bounded([*problems, objection])]).strip()

    def _offer(self, written: str, *, saw_rows: bool) -> str:
        """Keep what the rows bear out. Returns what to tell the model, if code cannot mend it."""
        runs, profile = self._rested_on(), self.brief.profile
        results = [run.result for run in runs if run.result]
        saw_rows = saw_rows and all(self.redactor.rows(result, profile) for result in results)
        sentence = self._checked(written, runs, saw_rows)
        everything = [run for run in self._runs if run.result]
        if sentence.faults and len(everything) > len(runs):
            with_all = self._checked(written, everything, saw_rows)
            if not with_all.faults:
                sentence, self._superseded = with_all, []
        if not sentence.faults or (not self._sentence and sentence.mended("")):
            self._wording = sentence.written
        if not sentence.faults:
            self._sentence = sentence.text
            return ""
        report(Step(f"{NOT_USED} {' '.join(sentence.faults)}", kind="check"))
        self._mended = sentence.mended(plain_sentence(runs[-1])) or self._mended
        self._is_made_good = not sentence.needs_the_model and bool(
            self._mended or not needs_a_model(self.brief.question.text, runs)
        )
        is_open = all(self.redactor.is_open(result, profile) for result in results)
        if self._sentence or self._is_made_good or not is_open:
            return ""
        return f"Your sentence cannot be shown: {' '.join(sentence.faults)} Write it again."

    def _checked(self, written: str, runs: Sequence[QueryRun], saw_rows: bool) -> Checked:
        analysed = self.analysis.evidence if self.analysis else ()
        runs = [*runs, *(QueryRun(one.sql, result=one.result) for one in analysed)]
        grounds = grounds_for(self.brief, runs, self.citations.behind("", has_rows=True))
        for sql in filter(None, (run.sql for run in runs)):  # It is shown under the rows.
            written = re.sub(rf"(?m)^(```\w*\n)?(--.*\n)?{re.escape(sql)};?(\n```)?$", "", written)
        words = plain_text(self.citations.without_marks(written))
        return check_sentence(words, grounds, saw_rows=saw_rows)

    def _titled(self, run: QueryRun, title: str) -> QueryRun:
        """A title is shown, so it may claim no more than its rows do."""
        if not (title and run.result):
            return run
        checked = check_reply(title, grounds_for(self.brief, [run], ()))
        return run if checked.faults else replace(run, purpose=checked.text)

    def show_listing(self, listing: Result | None, error: str = "") -> None:
        """A look at the schema. It is the answer only if no words or query follow."""
        if listing:
            self._listing = QueryRun(None, result=listing)
            self._is_content = not self._approach.needs_words
        else:
            self._runs.append(QueryRun(None, error=error))

    def _rested_on(self) -> list[QueryRun]:
        ran = [run for run in self._runs if run.result]
        if not self._approach.needs_words:
            return sorted(ran, key=lambda run: len(run.doubts))[:1]
        # Rows from a query before a failed one were a step on the way, not the answer.
        if not ran or self._runs[-1].error:
            return []
        return [run for run in ran if run not in self._superseded]

    def conclude(self) -> Candidate:
        first = self._replies[0].response_metadata if self._replies else {}
        return replace(
            self._ending(),
            context=self.request.context,
            probability=first.get("confidence", 1),
            forks=tuple((chance, start) for chance, start in first.get("forks", ())),
            analysis=self.analysis,
            sees_a_wish=self._sees_a_wish,
        )

    def _ending(self) -> Candidate:
        said = self._without_rows or Candidate(Ending.FAILED)
        if not self._without_rows and (runs := self._rested_on()):
            passages = self.citations.behind("", has_rows=True)
            words, wording = self._sentence or self._mended, self._wording
            return Candidate(Ending.ROWS, words, tuple(runs), passages=passages, wording=wording)
        if self.analysis:
            return Candidate(Ending.CHAT)
        is_deliberate = said.ending in (Ending.READ_ONLY, Ending.ASK, Ending.MISSING)
        if self._runs and self._runs[-1].lacking:
            return Candidate(Ending.MISSING, self._runs[-1].lacking)
        if self._runs and self._runs[-1].error and not is_deliberate:
            return Candidate(Ending.FAILED, self._runs[-1].error)
        if self._listing and said.ending in (Ending.FAILED, Ending.CHAT):
            return Candidate(Ending.ROWS, said.words, (self._listing,))
        return said


def _facts(run: QueryRun, told: Sequence[Finding]) -> list[str]:
    repair = [f"It ran as: {run.sql}"] if run.sql != run.written else []
    return [*(one.fact for one in run.findings if one.fact and one not in told), *repair]


def _may_replace(run: QueryRun, old: QueryRun) -> bool:
    """Under a title of its own, a query is another part of the answer."""
    return not (run.purpose and old.purpose) or run.purpose == old.purpose or bool(run.error)


def _bounded(lines: Sequence[str]) -> str:
    return shorten("\n".join(filter(None, lines)), MAX_OBSERVATION_CHARACTERS)

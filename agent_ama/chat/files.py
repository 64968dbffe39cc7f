"""Charts, exports and reports of a conversation, for a Python program.

Each writer is imported on first use, so that a chat opens quickly.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from pathlib import Path

from agent_ama.arrangement import Arrangement
from agent_ama.chat.findings import findings
from agent_ama.chat.freshness import as_of_now, last_with_rows, newer_evidence
from agent_ama.chat.transcript import Transcript
from agent_ama.chat.view import rows_of, view_after
from agent_ama.chat.wish_forms import ONE_PAGE
from agent_ama.chat.wishing import how_to, nearest, path_for
from agent_ama.errors import AmaError
from agent_ama.events import Answer, Evidence
from agent_ama.outputs.saving import Saver, allow, refuse, with_suffix
from agent_ama.profile.profiler import Profile


@dataclass(frozen=True)
class Written:
    """`what` is as "18 rows". The `notes` should be shown, as they qualify the file."""

    path: Path
    what: str
    notes: tuple[str, ...] = ()


class Files(ABC):
    """Each method raises `AmaError` if it cannot write its file, and then leaves none."""

    def __init__(self, transcript: Transcript, saver: Saver) -> None:
        self.transcript = transcript
        self._saver = saver
        self._chart_kinds: dict[str, str] = {}

    @abstractmethod
    def profile(self) -> Profile: ...

    def chart(self, path: str | Path, kind: str = "", *, replace: bool = False) -> Written:
        """Draw the last answer's rows as .png or .svg."""
        from agent_ama.outputs.drawing import PICTURES, drawn, write_picture

        path = self._place(path, PICTURES, replace)
        view, evidence, note = self._rows_now()
        sql = view.evidence[-1].sql or ""
        chosen, database = kind or self._chart_kinds.get(sql), self.transcript.database
        chart = drawn(view, evidence, note, chosen, database, is_for_a_file=True)
        if kind and sql:
            self._chart_kinds[sql] = chart.kind
        return self._save(path, partial(write_picture, chart, path.suffix), replace, *chart.notes)

    def export(self, path: str | Path, *, readable: bool = False, replace: bool = False) -> Written:
        """Save every row of the last answer. A `readable` workbook is laid out for a person."""
        from agent_ama.outputs import exports
        from agent_ama.outputs.rows import write_export

        path = self._place(path, list(exports.WRITERS), replace)
        _, evidence, note = self._rows_now()
        write = partial(
            write_export,
            evidence,
            self.transcript.database,
            path.suffix,
            note,
            is_readable=readable,
        )
        return self._save(path, write, replace, note)

    def report(
        self,
        path: str | Path,
        *,
        one_page: bool = False,
        title: str = "",
        remark: str = "",
        with_sql: bool = False,
        replace: bool = False,
    ) -> Written:
        """Write up the findings so far or, with none, the data itself."""
        from agent_ama.chat.write_up import own_findings
        from agent_ama.outputs.reports.writing import WRITERS, write_report

        path, profile = self._place(path, list(WRITERS), replace), self.profile()
        found = findings(self.transcript.turns, profile.database)
        write = partial(
            write_report,
            answers=as_of_now(self.transcript, found.turns) or own_findings(profile),
            database=profile.database,
            suffix=path.suffix,
            arrangement=Arrangement((), title, remark, is_one_page=one_page, with_sql=with_sql),
            chart_kinds=self._chart_kinds,
        )
        return self._save(path, write, replace, *found.left_out)

    def make(self, answer: Answer) -> Written:
        """Write the file that the last message asked for in words. A chart becomes a picture."""
        if not (wish := answer.wish):
            raise AmaError("That message asked for no file. Its answer's `wish` is None.")
        if wish.kind in ("routine", "run"):
            raise AmaError(how_to(wish))
        path = path_for(wish, self._view(), self._saver)
        if wish.kind == "report":
            made = self.report(path, one_page=wish.style == ONE_PAGE)
        elif wish.kind == "export":
            made = self.export(path, readable=True)
        else:
            made = self.chart(path, wish.style)
        return Written(made.path, made.what, tuple(filter(None, (nearest(wish), *made.notes))))

    def _view(self) -> Answer | None:
        view: Answer | None = reduce(view_after, self.transcript.turns, None)
        return view

    def _rows_now(self) -> tuple[Answer, Evidence, str]:
        view, _ = rows_of(self._view())
        self.profile()  # Another chat may have corrected what the data means.
        newer, note = newer_evidence(self.transcript, last_with_rows(self.transcript))
        return view, newer or view.evidence[-1], note

    def _place(self, name: str | Path, suffixes: list[str], replace: bool) -> Path:
        self._saver.check_place(path := with_suffix(name, suffixes))
        if os.path.lexists(path) and not replace:
            raise AmaError(f"{path} exists. Choose another name, or pass replace=True.")
        return path

    def _save(
        self, path: Path, write: Callable[[Path], str], replace: bool, *notes: str
    ) -> Written:
        what = self._saver.save(path, write, allow if replace else refuse)
        return Written(path.absolute(), what, tuple(filter(None, notes)))

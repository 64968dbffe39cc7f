"""Draw a result, on the screen or into a picture."""

import re
from functools import partial
from pathlib import Path

from agent_ama.errors import AmaError
from agent_ama.outputs.charts.kinds import KIND_WORDS
from agent_ama.outputs.charts.model import KINDS
from agent_ama.outputs.drawing import PICTURES, drawn, write_picture
from agent_ama.outputs.saving import with_suffix
from agent_ama.support.text import listed
from agent_ama.terminal import text_chart
from agent_ama.terminal.commands.freshness import view_as_of_now
from agent_ama.terminal.saving import save_file
from agent_ama.terminal.session import Session

_KIND = re.compile(rf"(?i)({KIND_WORDS})s?(?: (?:bar|column)s?)?(?: chart)?(?: +|$)")


def chart(session: Session, argument: str = "") -> None:
    said = _KIND.match(argument)
    name = argument[said.end() if said else 0 :].strip()
    if name and "." not in name:
        raise AmaError(f"A chart can be {listed(KINDS, 'or')}, and its file .png or .svg.")
    draw(session, said[1].lower() if said else "", with_suffix(name, PICTURES) if name else None)


def draw(session: Session, word: str, path: Path | None) -> None:
    """With no `word` for its kind, it is of the one last chosen for this query, or the best."""
    asked, result = session.last_result()
    kind = word or session.chart_kinds.get(result.sql or "")
    drawing = session.screen.run(
        lambda: drawn(
            asked, *view_as_of_now(session), kind, session.database, is_for_a_file=bool(path)
        )
    )
    if word and result.sql:
        session.chart_kinds[result.sql] = drawing.kind
    if path:
        save_file(session, path, partial(write_picture, drawing, path.suffix))
    else:
        is_plain = not session.screen.out.encoding.startswith("utf")
        session.screen.draw(*text_chart.draw(drawing, session.screen.width, is_plain=is_plain))

"""Draw a result, on the screen or into a picture."""

import re
from dataclasses import replace

from agent_ama.errors import AmaError
from agent_ama.events import Evidence
from agent_ama.meaning.data_facts import DataFacts
from agent_ama.outputs.charts import image
from agent_ama.outputs.charts.model import KINDS, Chart
from agent_ama.outputs.charts.plan import plan
from agent_ama.outputs.headings import heading
from agent_ama.outputs.rows import points_of as points_of
from agent_ama.outputs.saving import with_suffix
from agent_ama.support.text import listed
from agent_ama.terminal import text_chart
from agent_ama.terminal.commands.freshness import view_as_of_now
from agent_ama.terminal.saving import save_file
from agent_ama.terminal.session import Session

_ALSO_CALLED = {"column": "bars", "grouped": "bars", "stack": "stacked", "donut": "pie"}
_KINDS = {kind.removesuffix("s"): kind for kind in KINDS} | _ALSO_CALLED
_KIND = re.compile(rf"(?i)({'|'.join(_KINDS)})s?(?: (?:bar|column)s?)?(?: chart)?(?: +|$)")


def chart(session: Session, argument: str = "") -> None:
    said = _KIND.match(argument)
    name = argument[said.end() if said else 0 :].strip()
    if name and "." not in name:
        raise AmaError(f"A chart can be {listed(KINDS, 'or')}, and its file .png or .svg.")
    path = with_suffix(name, (".png", ".svg")) if name else None
    asked, result = session.last_result()
    kind = _KINDS[said[1].lower()] if said else session.chart_kinds.get(result.sql or "")
    facts = DataFacts(session.database)

    def draw() -> Chart:
        evidence, note = view_as_of_now(session)
        made = planned(heading(asked, facts), evidence, kind, facts)
        return replace(made, notes=(note, *made.notes)) if note else made

    drawing = session.screen.run(draw)
    if kind and result.sql:
        session.chart_kinds[result.sql] = kind
    if path:
        save_file(session, path, lambda draft: image.save(drawing, draft, path.suffix[1:].lower()))
    else:
        is_plain = not session.screen.out.encoding.startswith("utf")
        session.screen.draw(*text_chart.draw(drawing, session.screen.width, is_plain=is_plain))


def planned(title: str, evidence: Evidence, kind: str | None, facts: DataFacts) -> Chart:
    return plan(title, evidence, points_of(evidence.result, facts.database), kind, facts)

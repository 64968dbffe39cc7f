"""Draw a result, on the screen or into a picture."""

from functools import partial
from itertools import islice

from agent_ama.errors import AmaError
from agent_ama.events import Result, Step
from agent_ama.sources.read_only import Database
from agent_ama.support.tasks import report as report_step
from agent_ama.support.text import listed
from agent_ama.terminal.commands.export import every_row, with_suffix
from agent_ama.terminal.outputs import chart_image, chart_text
from agent_ama.terminal.outputs.chart import KINDS, MAX_POINTS, Chart, plan
from agent_ama.terminal.outputs.saving import save_file
from agent_ama.terminal.session import Session


def chart(session: Session, argument: str = "") -> None:
    first, _, rest = argument.partition(" ")
    kind = next((kind for kind in KINDS if first.lower() in (kind, kind.removesuffix("s"))), None)
    name = (rest if kind else argument).strip()
    if name and "." not in name:
        raise AmaError(f"A chart can be {listed(KINDS, 'or')}, and its file .png or .svg.")
    path = with_suffix(name, (".png", ".svg")) if name else None
    answer, result = session.last_result()
    drawing = session.screen.run(partial(planned, answer.question, result, kind, session.database))
    if path:
        save_file(
            session,
            path,
            lambda draft: chart_image.save(drawing, draft, path.suffix[1:].lower()),
        )
    else:
        is_plain = not session.screen.out.encoding.startswith("utf")
        session.screen.draw(*chart_text.draw(drawing, session.screen.width, is_plain=is_plain))


def planned(question: str, result: Result, kind: str | None, database: Database) -> Chart:
    report_step(Step("Gathering the rows"))
    with every_row(result, database) as rows:
        points = list(islice(rows, MAX_POINTS + 1))
    if len(points) > MAX_POINTS:
        raise AmaError(f"A chart can hold {MAX_POINTS:,} rows. Ask for totals, such as by month.")
    return plan(question, result, points, kind, database)

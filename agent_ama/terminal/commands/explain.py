"""How the last answer came about, and what it cost."""

import json
from collections.abc import Iterator

from rich.console import RenderableType

from agent_ama.errors import AmaError
from agent_ama.events import Answer
from agent_ama.models.choice import HostedChoice
from agent_ama.support.text import counted
from agent_ama.terminal.render import step_line, working
from agent_ama.terminal.session import Session
from agent_ama.terminal.tables import inert, listing


def verify(session: Session) -> None:
    session.follow(session.chat.verify())


def why(session: Session) -> None:
    turns = [
        turn
        for turn in session.transcript.turns
        if turn.answer.steps or turn.answer.analysis or not turn.is_an_aside
    ]
    if not turns:
        raise AmaError("There is no answer yet. Ask a question first.")
    answer = turns[-1].answer
    if answer.analysis and answer.evidence:
        session.screen.draw(*_queries(answer))
        return
    steps = [step_line(step) for step in answer.steps if step.kind != "request"]
    lines = [f"Outcome: {answer.status}. {answer.text}", *answer.notes]
    shown: list[RenderableType] = [*steps, *lines]
    for evidence in (one for reading in answer.readings for one in reading.evidence):
        shown += ["", f"Rests on: {evidence.title}"] if answer.evidence[1:] else []
        shown += working(evidence, session.screen.width)
    session.screen.draw(*shown)


def _queries(answer: Answer) -> Iterator[RenderableType]:
    for position, evidence in enumerate(answer.evidence):
        if position:
            yield ""
        yield inert(evidence.title, "bold")
        if evidence.how:
            yield listing([("How:", evidence.how)])
        if evidence.sql:
            yield inert(evidence.sql, "dim")


def sent(session: Session) -> None:
    if not session.sent:
        session.screen.draw("Nothing went to a model for the last answer.")
    for number, request in enumerate(session.sent, 1):
        session.screen.draw(f"Request {number} of {len(session.sent)}", _readable(request))


def _readable(request: str) -> str:
    """All of a JSON body, with the messages' text unescaped. A plain prompt stays as it is."""
    if not request.startswith("{"):
        return request
    body = json.loads(request)
    parts = []
    for message in body.pop("messages", ()):
        role, content = message.pop("role"), message.pop("content", None)
        rest = json.dumps(message, ensure_ascii=False) if message else ""
        parts.append("\n".join(filter(None, (f"--- {role}", str(content or ""), rest))))
    return "\n".join([*parts, "--- settings", json.dumps(body, ensure_ascii=False)])


def usage(session: Session) -> None:
    def cost(calls: int, tokens: int) -> str:
        return f"{counted(calls, 'model call')}, {counted(tokens, 'prompt token')}"

    lines = [("Since the start", cost(session.usage["calls"], session.usage["tokens"]))]
    if session.transcript.turns:
        last = session.transcript.turns[-1].answer
        lines.append(
            ("Last answer", f"{cost(last.model_calls, last.prompt_tokens)}, {last.seconds:.1f} s")
        )
    for model in session.models:
        said = _limits(model) if isinstance(model, HostedChoice) else "No rate limit."
        lines.append((model.title, said))
    session.screen.draw(listing(lines))


def _limits(model: HostedChoice) -> str:
    periods = {"tokens": " this minute", "requests": " today" if model.service == "groq" else ""}
    known = []
    for what, period in periods.items():
        left, limit = (
            model.limits.get(f"x-ratelimit-{n}-{what}", "") for n in ("remaining", "limit")
        )
        if left.isdecimal():
            of = f" of {int(limit):,}" if limit.isdecimal() else ""
            known.append(f"{int(left):,}{of} {what} left{period}")
    return f"At its last reply: {'; '.join(known)}." if known else "It has told of no rate limit."


def graph(session: Session) -> None:
    edges = session.screen.run(session.chat.graph)
    # Breadth first, so that the drawing reads in the order of the work.
    nodes = ["__start__"]
    for node in nodes:
        nodes += [to for at, to in sorted(edges, reverse=True) if at == node and to not in nodes]
    lines = []
    for node in nodes:
        name, targets = node.strip("_"), [to.strip("_") for at, to in edges if at == node]
        lines += [f"+-{'-' * len(name)}-+", f"| {name} |", f"+-{'-' * len(name)}-+"]
        lines += [f"  +--> {target}" for target in targets]
    session.screen.draw("\n".join(lines))

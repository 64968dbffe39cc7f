"""From the conversation to the analysis that it calls for."""

from agent_ama.conversation import Turn
from agent_ama.errors import AmaError


def query_to_explain(turn: Turn | None) -> str:
    answer = turn.answer if turn else None
    if answer and answer.analysis and answer.analysis.sql:
        return answer.analysis.sql
    if not (answer and answer.result):
        raise AmaError(
            'There is no figure to explain yet. Ask for one first, as in "sales by month".'
        )
    if answer.alternatives:
        raise AmaError("That answer has two readings. Type 1 or 2 to choose one first.")
    if not answer.result.source:
        raise AmaError(
            "Only a query's figure can be explained, not a calculation or a list of tables."
        )
    return answer.result.source

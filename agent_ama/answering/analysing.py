"""The analyses as a tool, for a model that looks further into a question."""

from agent_ama.analysis.analyse import analyse
from agent_ama.answering.workspace import MAX_MODEL_CALLS, MAX_OBSERVATION_CHARACTERS, Workspace
from agent_ama.errors import AmaError, SourceError
from agent_ama.events import Analysis, AnalysisName, Answer, Step
from agent_ama.support.tasks import report
from agent_ama.support.text import shorten

_OF_A_TABLE = ("insights", "quality")
WITHHELD = "It ran. The user sees what it found; you may not."
ONLY_ONE = "Error: one analysis is all that a question may have. Answer from it, or run a query."
NEXT = (
    "Now answer in a sentence or two, and claim no cause that this does not. "
    "You may first run queries of your own, in at most {calls} more replies."
)


def run_analysis(workspace: Workspace, kind: AnalysisName, written: str, of: str) -> str:
    """The figure's query goes through every check first, and their objections come before it."""
    if workspace.analysis:
        return ONLY_ONE
    profile, redactor, sql = workspace.brief.profile, workspace.redactor, ""
    if Analysis(kind).is_of_an_answer:
        observation = workspace.run_query(written, to_analyse=True)
        if not (sql := workspace.accepted_sql):
            return observation
    arguments = [] if kind == "overview" else [of] if of and kind in _OF_A_TABLE else of.split()
    words = tuple(redactor.restore_value(word.strip("'")) for word in arguments)
    report(Step(f"Analysing (model call {workspace.calls} of at most {MAX_MODEL_CALLS})"))
    try:
        answer = analyse(Analysis(kind, words, sql), profile)
    except SourceError:
        raise
    except AmaError as error:
        workspace.refuse_analysis(sql)
        # The reason may give the data's dates, or an engine's error.
        return f"Error: {redactor.refusal(str(error), f'{written} {of}', profile)}"
    is_open = all(redactor.is_open(one.result, profile) for one in answer.evidence)
    is_open = is_open and not profile.private
    workspace.take_analysis(answer, is_the_end=not is_open or kind != "drivers")
    return _told(answer, MAX_MODEL_CALLS - workspace.calls - 1) if is_open else WITHHELD


def _told(answer: Answer, calls: int) -> str:
    found = shorten("\n".join((answer.text, *answer.notes)), MAX_OBSERVATION_CHARACTERS)
    return f"{found}\n{NEXT.format(calls=max(calls, 0))}"

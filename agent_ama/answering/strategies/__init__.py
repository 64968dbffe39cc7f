"""How candidates are drawn from each kind of model."""

from agent_ama.answering.strategies.branching import Branching
from agent_ama.answering.strategies.sampling import Sampling
from agent_ama.answering.strategies.tool_calling import ToolCalling

__all__ = ["Branching", "Sampling", "ToolCalling"]

"""Agents at work: goals, handlers and sensors around the one cycle."""

from ifalcon.runtime.agent import Agent
from ifalcon.runtime.body import Result
from ifalcon.runtime.jobs import Cause, Commitment, Job, Outcome, State
from ifalcon.runtime.team import Team
from ifalcon.runtime.trace import Trace, read_trace

__all__ = [
    "Agent",
    "Cause",
    "Commitment",
    "Job",
    "Outcome",
    "Result",
    "State",
    "Team",
    "Trace",
    "read_trace",
]

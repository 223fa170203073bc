"""Episodic memory, after Wickramasinghe and Alahakoon (c. 2004) and Hintzman's MINERVA 2 (1984).

Importing this package loads NumPy. Numba loads only once a memory is large enough to repay it.
"""

from ifalcon.memory.answers import Evidence, Recall, Recalls, Status
from ifalcon.memory.calibration import Graded
from ifalcon.memory.columns import Action, State, Value
from ifalcon.memory.literal import Candidates, Literal
from ifalcon.memory.memory import Memory
from ifalcon.memory.store import Layer, Trace

__all__ = [
    "Action",
    "Candidates",
    "Evidence",
    "Graded",
    "Layer",
    "Literal",
    "Memory",
    "Recall",
    "Recalls",
    "State",
    "Status",
    "Trace",
    "Value",
]

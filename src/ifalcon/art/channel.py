"""The parameters of one input channel."""

import math
from collections.abc import Sized
from dataclasses import dataclass

from ifalcon.errors import InputError


@dataclass(frozen=True, slots=True)
class Channel:
    """How one field of the input takes part in choice, match and learning."""

    choice: float = 0.001
    """Alpha: the larger it is, the more a close fit counts against a specific one."""

    learning_rate: float = 1.0
    """Beta: 1 takes an input in at once, 0 leaves a committed node as it is."""

    contribution: float = 1.0
    """Gamma: this channel's weight in the choice value."""

    vigilance: float = 1.0
    """Rho: the least share of the input that a node must match."""

    def __post_init__(self) -> None:
        # Each test is written so that NaN fails it.
        if not 0 < self.choice < math.inf:
            raise InputError(f"the choice parameter (alpha) must be above 0, got {self.choice}")
        if not 0 <= self.learning_rate <= 1:
            raise InputError(
                f"the learning rate (beta) must be from 0 to 1, got {self.learning_rate}"
            )
        if not 0 <= self.contribution < math.inf:
            raise InputError(f"the contribution (gamma) must be 0 or more, got {self.contribution}")
        if not 0 <= self.vigilance <= 1:
            raise InputError(f"the vigilance (rho) must be from 0 to 1, got {self.vigilance}")


def check_one_per_channel(items: Sized, widths: Sized) -> None:
    if len(items) != len(widths):
        raise InputError(f"expected {len(widths)} channels, got {len(items)}")

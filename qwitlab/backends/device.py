"""What the rest of qwitlab needs from a backend."""

from collections.abc import Iterator
from typing import Protocol

import numpy as np
from qiskit.transpiler import Target

from qwitlab.circuits.placement import Placement
from qwitlab.model.calibration import BackendRecord
from qwitlab.model.plan import Counts, Plan


class Device(Protocol):
    """A simulator and a real device differ only in how a plan becomes counts.

    Attributes:
        target: Its qubits and gates.
        idle_delays: Whether circuits must spell out waiting as delays.
    """

    target: Target
    idle_delays: bool

    def max_rows(self, placement: Placement) -> int:
        """Return how many different circuits it can reasonably run for one state."""

    def record(self, placement: Placement) -> BackendRecord:
        """Describe it for the run folder."""

    def run(self, plan: Plan, placement: Placement, rng: np.random.Generator) -> Iterator[Counts]:
        """Take the plan's shots, yielding each job's counts as it ends."""

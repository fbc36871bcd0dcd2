"""IBM's limits on a job, and its formula for QPU time. Its client checks none of them."""

from qiskit import QuantumCircuit

SUBMISSIONS_PER_MINUTE = 5
MAX_EXECUTIONS = 10_000_000
MAX_INSTRUCTIONS = 26_800_000
"""For the control system, on one qubit."""
MAX_PARAMETERS = 4_000_000
"""Keeps a request under 50 MB, the lowest limit that IBM has published, even uncompressed."""

_SECONDS_PER_JOB = 2.0
_SECONDS_PER_EXECUTION = 0.00035


def qpu_seconds(executions: int, jobs: int = 1) -> float:
    """Return IBM's estimate of the QPU time.

    >>> qpu_seconds(1000)
    2.35
    """
    return round(_SECONDS_PER_JOB * jobs + _SECONDS_PER_EXECUTION * executions, 5)


def row_load(circuit: QuantumCircuit) -> float:
    """Return the largest share of a job's instructions or payload that one row can take."""
    # Generous, so that it also covers initialisation and dynamical decoupling.
    instructions = 50 + 10 * circuit.depth()
    return max(instructions / MAX_INSTRUCTIONS, circuit.num_parameters / MAX_PARAMETERS)

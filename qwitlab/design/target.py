"""Targets for a design, which must be genuinely entangled."""

from dataclasses import dataclass

import numpy as np
from qiskit.quantum_info import Statevector

from qwitlab.bounds.cuts import all_cuts, complement
from qwitlab.catalog.states import StateLike, load_state
from qwitlab.model.errors import InputError
from qwitlab.model.limits import MAX_PROVEN_QUBITS, require_at_most
from qwitlab.model.order import Array, qubit_axes
from qwitlab.model.witness import State


@dataclass(frozen=True, eq=False)
class Target:
    """A state with its projector, and its largest squared Schmidt value over all cuts."""

    state: State
    projector: Array
    overlap: float


def load_target(target: StateLike) -> Target:
    """Return a target that some witness can detect.

    Raises:
        InputError: If it is too large, or is a product across some cut.
    """
    state = load_state(target)
    n = state.num_qubits
    if n < 2:
        raise InputError(f"{state.name} has {n} qubit. Entanglement needs at least 2.")
    require_at_most(
        n, MAX_PROVEN_QUBITS, "qubits to design for", "See the families in: qwitlab list"
    )
    vector, overlaps = Statevector(state.circuit).data, {}
    for cut in all_cuts(n):
        ordered = np.moveaxis(vector.reshape([2] * n), qubit_axes(cut, n), range(len(cut)))
        overlaps[cut] = float(np.linalg.norm(ordered.reshape(2 ** len(cut), -1), 2) ** 2)
    cut = max(overlaps, key=overlaps.__getitem__)
    if overlaps[cut] > 1 - 1e-8:
        raise InputError(
            f"{state.name} is not genuinely entangled: it is a product of qubits {list(cut)} and "
            f"{list(complement(cut, n))}, so no witness can detect it. Entangle those two sides, "
            "or design for one of them."
        )
    return Target(state, np.outer(vector, vector.conj()), overlaps[cut])

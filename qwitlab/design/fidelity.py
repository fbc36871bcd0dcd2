"""The fidelity witness of any target."""

from dataclasses import replace

import numpy as np
from qiskit.quantum_info import SparsePauliOp

from qwitlab.catalog.states import StateLike, load_state
from qwitlab.catalog.witnesses import load_witness
from qwitlab.design.target import load_target
from qwitlab.model.witness import Witness


def design_fidelity(target: StateLike) -> Witness:
    """Return α·1 − |ψ⟩⟨ψ|, with α the target's largest squared Schmidt value over all cuts.

    A named state may be as large as its family allows. Any other target, a sum of product states
    included, is limited to ``MAX_PROVEN_QUBITS``: its α comes from :mod:`qwitlab.tensornet`, but
    the witness is measured as Pauli terms, and saved with a certificate for its dense matrix.
    """
    state = load_state(target)
    if state.named:
        return load_witness(f"{state.name}_fidelity")
    aim = load_target(state)
    matrix = aim.overlap * np.eye(len(aim.projector)) - aim.projector
    witness = load_witness(SparsePauliOp.from_operator(matrix, atol=1e-10, rtol=0), target=state)
    return replace(witness, name=f"{state.name}_fidelity", source="The fidelity witness")

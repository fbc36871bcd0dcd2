"""State vectors, from arrays and ``.npy`` files."""

from pathlib import Path

import numpy as np
from qiskit import QuantumCircuit

from qwitlab.circuits.lowering import as_preparation
from qwitlab.model.errors import InputError
from qwitlab.model.limits import MAX_DENSITY_QUBITS
from qwitlab.model.order import Array


def read_vector(path: Path) -> Array:
    """Open a ``.npy`` file without reading it, so that its size can be checked first."""
    try:
        return np.lib.format.open_memmap(path, mode="r")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}.") from error
    except ValueError as error:
        raise InputError(f"{path} is not a plain array saved by numpy.save: {error}") from error


def vector_circuit(vector: Array, name: str) -> QuantumCircuit:
    """Return a circuit that prepares the amplitudes, which are normalised first."""
    n = max(vector.size.bit_length() - 1, 0)
    is_vector = vector.size == 2**n == max(vector.shape, default=0)
    if not (is_vector and 1 <= n <= MAX_DENSITY_QUBITS and vector.dtype.kind in "biufc"):
        raise InputError(
            f"{name} has shape {vector.shape} and type {vector.dtype}. A state is one list of 2ⁿ "
            f"amplitudes (not a density matrix), for up to {MAX_DENSITY_QUBITS} qubits."
        )
    amplitudes = np.array(vector, dtype=complex).ravel()
    if not 0 < (norm := np.linalg.norm(amplitudes)) < np.inf:
        raise InputError(f"{name} has norm {norm}. Its amplitudes must be finite, and not all 0.")
    circuit = QuantumCircuit(n)
    circuit.prepare_state(amplitudes / norm)
    return as_preparation(circuit, name, None)

from itertools import product

import numpy as np
import pytest
from qiskit import QuantumCircuit
from qiskit.quantum_info import Pauli, Statevector, random_unitary

from qwitlab.design.svm import train_svm, training_data


@pytest.fixture(scope="session")
def lopsided():
    """A complex three-qubit state with no symmetry, so that any slip in bit order shows."""
    circuit = QuantumCircuit(3)
    for seed, pair in enumerate([(0, 1), (1, 2), (0, 2)]):
        circuit.unitary(random_unitary(4, seed=seed), pair)
    return circuit


@pytest.fixture(scope="session")
def data(lopsided):
    return training_data(lopsided, seed=1)


@pytest.fixture(scope="session")
def classifier(data):
    return train_svm(data)


@pytest.fixture(scope="session")
def dense_features():
    """Every Pauli expectation value of a density matrix, from Qiskit's own matrices."""

    def features(rho):
        labels = map("".join, product("IXYZ", repeat=len(rho).bit_length() - 1))
        return np.array([np.trace(Pauli(label).to_matrix() @ rho).real for label in labels])

    return features


@pytest.fixture(scope="session")
def dense_tolerance():
    """A witness's proven tolerance, from its matrix and its target's amplitudes."""

    def tolerance(witness):
        matrix, state = witness.operator.to_matrix(), Statevector(witness.target.circuit).data
        ideal, white = np.vdot(state, matrix @ state).real, np.trace(matrix).real / len(matrix)
        return (witness.bounds.biseparable - ideal) / (white - ideal)

    return tolerance

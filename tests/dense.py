"""Independent answers from dense matrices. Nothing here calls qwitlab's own algebra."""

from functools import reduce
from pathlib import Path

import numpy as np
from qiskit import QuantumCircuit
from qiskit.quantum_info import SparsePauliOp, Statevector, pauli_basis

ROOT = Path(__file__).parents[1]
SIGMA = np.array([[[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])


def kron(per_qubit):
    return reduce(np.kron, reversed(list(per_qubit)))


def projectors(setting):
    """One projector for each outcome, in state-vector order."""
    signed = [[(np.eye(2) + s * np.tensordot(u, SIGMA, 1)) / 2 for s in (1, -1)] for u in setting]
    n = len(setting)
    return np.array([kron(signed[q][x >> q & 1] for q in range(n)) for x in range(2**n)])


def scheme_matrix(scheme):
    total = scheme.offset * np.eye(2**scheme.num_qubits)
    for setting, table in zip(scheme.settings, scheme.tables(), strict=True):
        total = total + np.tensordot(table, projectors(setting), 1)
    return total


def dicke_vector(n, ones):
    vector = np.array([x.bit_count() == ones for x in range(2**n)], dtype=float)
    return vector / np.linalg.norm(vector)


def named_vector(name):
    if name.startswith("dicke"):
        return dicke_vector(*map(int, name[5:].split("_")))
    n = int(name.lstrip("ghzwcluster"))
    if name.startswith("w"):
        return dicke_vector(n, 1)
    if name.startswith("ghz"):
        return (np.eye(2**n)[0] + np.eye(2**n)[-1]) / np.sqrt(2)
    return np.array([(-1) ** (x & x >> 1).bit_count() for x in range(2**n)]) / 2 ** (n / 2)


def product_vector(state):
    """Multiply out a ProductState, one amplitude at a time."""
    n = sum(map(len, state.parts))
    vector = np.ones(2**n, dtype=complex)
    for part, factor in zip(state.parts, state.factors, strict=True):
        for x in range(2**n):
            vector[x] *= factor[sum((x >> qubit & 1) << k for k, qubit in enumerate(part))]
    return vector


def product_circuit(state):
    circuit = QuantumCircuit(sum(map(len, state.parts)))
    for part, factor in zip(state.parts, state.factors, strict=True):
        circuit.prepare_state(factor, list(part), normalize=True)
    return circuit


def expectation(operator, state):
    return Statevector(state).expectation_value(operator).real


def random_operator(n, terms, seed):
    rng = np.random.default_rng(seed)
    labels = rng.choice(pauli_basis(n).to_labels()[1:], min(terms, 4**n - 1), replace=False)
    return SparsePauliOp(["I" * n, *labels], rng.normal(size=len(labels) + 1))


def lopsided_circuit(n, seed=0):
    """A state with no symmetry at all, whose far-apart gates need routing on a line."""
    rng = np.random.default_rng(seed)
    circuit = QuantumCircuit(n)
    for step in (1, 2):
        for qubit in range(n):
            circuit.u(*rng.uniform(0, 3, 3), qubit)
        for qubit in range(n - step):
            circuit.cx(qubit, qubit + step)
    return circuit

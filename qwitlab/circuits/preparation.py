"""Preparations of the named states. Each needs only a line of qubits."""

from math import acos, pi, sqrt

from qiskit import QuantumCircuit


def ghz(num_qubits: int) -> QuantumCircuit:
    """Prepare (|0…0⟩ + |1…1⟩)/√2, growing from the middle to halve the depth."""
    circuit, middle = QuantumCircuit(num_qubits), (num_qubits - 1) // 2
    circuit.h(middle)
    for qubit in range(middle, num_qubits - 1):
        circuit.cx(qubit, qubit + 1)
    for qubit in range(middle, 0, -1):
        circuit.cx(qubit, qubit - 1)
    return circuit


def cluster(num_qubits: int) -> QuantumCircuit:
    """Prepare the linear cluster state, in two layers of CZ gates."""
    circuit = QuantumCircuit(num_qubits)
    circuit.h(range(num_qubits))
    for first in (0, 1):
        for qubit in range(first, num_qubits - 1, 2):
            circuit.cz(qubit, qubit + 1)
    return circuit


def w(num_qubits: int) -> QuantumCircuit:
    """Prepare the W state with 2n − 3 two-qubit gates.

    Qubit k first learns whether the excitation lies above k, which takes n − 2 gates. Differences
    of neighbours then leave a 1 only at the excitation, which takes n − 1. Both sweeps run
    downwards, so the second follows right behind the first.
    """
    circuit, last = QuantumCircuit(num_qubits), num_qubits - 1
    circuit.ry(2 * acos(sqrt(1 - 1 / num_qubits)), last - 1)
    for qubit in range(last - 2, -1, -1):
        # Become 1 for sure if the qubit above is 1, and otherwise with chance 1/(qubit + 2).
        angle = 2 * acos(sqrt(1 - 1 / (qubit + 2)))
        circuit.ry((angle - pi) / 2, qubit)
        circuit.cz(qubit + 1, qubit)
        circuit.ry((angle + pi) / 2, qubit)
    for qubit in range(last - 1, -1, -1):
        circuit.cx(qubit, qubit + 1)
    circuit.x(0)
    return circuit


def dicke(num_qubits: int, ones: int) -> QuantumCircuit:
    """Prepare the equal superposition of all strings with this many ones.

    The m qubits not yet fixed hold their j ones in a block at the low end. With probability
    (m − j)/m, the zero just above the block moves down to the lowest qubit, which is then fixed.
    This is the recursion of Bärtschi and Eidenbenz (2019), arranged for a line.
    """
    fewer = min(ones, num_qubits - ones)
    circuit = w(num_qubits) if fewer == 1 else _dicke_by_moves(num_qubits, fewer)
    if fewer != ones:
        circuit.x(range(num_qubits))
    return circuit


def _dicke_by_moves(num_qubits: int, ones: int) -> QuantumCircuit:
    circuit = QuantumCircuit(num_qubits)
    circuit.x(range(ones))
    for fixed in range(num_qubits - 1):
        left = num_qubits - fixed
        most = min(ones, left - 1)
        for block in range(most, 0, -1):
            low, high = fixed + block - 1, fixed + block
            start = acos(sqrt(block / left))
            if block == most:
                _givens(circuit, start, low, high)
            elif block < ones - fixed:
                # No block is this short yet, so a zero here is always on its way down.
                _givens(circuit, pi / 2, low, high)
            else:
                _givens_or_move(circuit, start, low, high)
    return circuit


def _givens(circuit: QuantumCircuit, angle: float, low: int, high: int) -> None:
    """Move a lone 1 from ``low`` to ``high`` with amplitude sin(angle)."""
    circuit.h(high)
    circuit.cx(high, low)
    circuit.ry(-angle, [low, high])
    circuit.cx(high, low)
    circuit.h(high)


def _givens_or_move(circuit: QuantumCircuit, angle: float, low: int, high: int) -> None:
    """Act as :func:`_givens`, but move the 1 for certain if the qubit above ``high`` is 1."""
    mean, half_gap = (angle + pi / 2) / 2, (angle - pi / 2) / 2
    circuit.cx(high, low)
    for turn, control in ((mean, high + 1), (half_gap, low), (-half_gap, high + 1), (-mean, low)):
        circuit.ry(turn, high)
        circuit.cx(control, high)
    circuit.cx(high, low)

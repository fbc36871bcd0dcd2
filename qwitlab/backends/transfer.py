"""Noisy gates as Pauli transfer matrices, for work that Aer would redo for every row.

The channels are Aer's own. Here they act on thousands of parameter values at once: on the
measurement layer, and on a campaign's templates.
"""

from functools import lru_cache
from math import isqrt

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter
from qiskit.quantum_info import PTM, Operator

from qwitlab.backends.noise import delay_seconds, gate_error, idle_error
from qwitlab.model.calibration import Calibration, GateNoise, QubitNoise
from qwitlab.model.order import Array, qubit_axes

_SX = np.array([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 0, -1], [0, 0, 1, 0]], dtype=float)
"""A quarter turn about x."""
_ZERO = np.array([1.0, 0.0, 0.0, 1.0])


def readout_effects(angles: Array, measured: tuple[int, ...], calibration: Calibration) -> Array:
    """Carry each qubit's "reads 1" effect backwards through its noisy measurement layer.

    Returns:
        Shape (rows, qubits, 4); see :func:`~qwitlab.backends.sampling.sample`.
    """
    effects = np.empty((len(angles), len(measured), 4))
    for index, wire in enumerate(measured):
        up, down = calibration.qubits[wire].p1_given_0, calibration.qubits[wire].p0_given_1
        noisy_sx = _noise(calibration, "sx", (wire,)) @ _SX
        effect = np.tile([(1 + up - down) / 2, 0, 0, (up + down - 1) / 2], (len(angles), 1))
        for angle in (angles[:, 2 * index + 1], angles[:, 2 * index]):
            effect = effect @ noisy_sx
            _turn(effect.T, -angle)
        effects[:, index] = effect
    return effects


def evolve_template(
    circuit: QuantumCircuit, values: Array, measured: tuple[int, ...], calibration: Calibration
) -> Array:
    """Return the Pauli vector that a native circuit prepares for each row of parameter values.

    Its parameters must be bare angles of rz gates, and it must have no spare wires.
    """
    n, count = circuit.num_qubits, len(values)
    column: dict[Parameter, Array] = dict(zip(circuit.parameters, values.T, strict=True))
    state = np.ones(count)
    for _ in range(n):
        state = np.multiply.outer(_ZERO, state)
    # Each wire's one-qubit gates are multiplied up, and reach the state only when they must.
    identity = np.repeat(np.eye(4)[:, :, None], count, axis=2)
    pending = [identity.copy() for _ in range(n)]

    def flush(wire: int) -> Array:
        waiting, pending[wire] = pending[wire], identity.copy()
        return np.einsum("ijb,xjyb->xiyb", waiting, state.reshape(-1, 4, 4**wire, count))

    for op in circuit.data:
        wires = tuple(circuit.find_bit(qubit).index for qubit in op.qubits)
        if op.name == "rz":
            _turn(pending[wires[0]], column.get(op.params[0], op.params[0]))
        elif op.name == "delay":
            decay = _idle(calibration.qubits[wires[0]], delay_seconds(op.operation, calibration))
            pending[wires[0]] = np.tensordot(decay, pending[wires[0]], 1)
        elif op.name != "barrier":
            gate = _noise(calibration, op.name, wires) @ _unitary(op.matrix.tobytes())
            if len(wires) == 1:
                pending[wires[0]] = np.tensordot(gate, pending[wires[0]], 1)
                continue
            for wire in wires:
                state = flush(wire)
            axes = qubit_axes(wires, n)
            moved = np.tensordot(
                gate.reshape([4] * 4), state.reshape(*[4] * n, count), ([2, 3], axes)
            )
            state = np.moveaxis(moved, [0, 1], axes)
    for wire in range(n):
        state = flush(wire)
    return state.reshape(*[4] * n, count).transpose(n, *qubit_axes(measured, n)).reshape(count, -1)


def _turn(vectors: Array, angle: Array | float) -> None:
    """Rotate about z in place; the Pauli index comes first and the rows last."""
    cos, sin = np.cos(angle), np.sin(angle)
    vectors[1], vectors[2] = (
        cos * vectors[1] - sin * vectors[2],
        sin * vectors[1] + cos * vectors[2],
    )


def _noise(calibration: Calibration, name: str, wires: tuple[int, ...]) -> Array:
    gate = next((g for g in calibration.gates if g.name == name and g.qubits == wires), None)
    if gate is None:
        return np.eye(4 ** len(wires))
    return _gate_noise(gate, tuple(calibration.qubits[wire] for wire in wires))


@lru_cache(maxsize=1024)
def _gate_noise(gate: GateNoise, qubits: tuple[QubitNoise, ...]) -> Array:
    error = gate_error(gate, qubits)
    return np.eye(4 ** len(qubits)) if error is None else PTM(error.to_quantumchannel()).data.real


@lru_cache(maxsize=4096)
def _idle(qubit: QubitNoise, seconds: float) -> Array:
    return PTM(idle_error(qubit, seconds).to_quantumchannel()).data.real


@lru_cache(maxsize=64)
def _unitary(entries: bytes) -> Array:
    flat = np.frombuffer(entries, dtype=complex)
    return PTM(Operator(flat.reshape(isqrt(len(flat)), -1))).data.real

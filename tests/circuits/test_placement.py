from itertools import pairwise

import numpy as np
import pytest
import rustworkx as rx
from qiskit.quantum_info import Statevector

import qwitlab
from qwitlab.backends.resolve import load_backend
from qwitlab.circuits.placement import measurement_angles, place

from dense import lopsided_circuit, projectors


def placed(state, backend):
    state = qwitlab.load_state(state)
    target = load_backend(backend, state.num_qubits).target
    return place(state.circuit, target, idle_delays=True), target


@pytest.mark.parametrize("n", range(2, 9))
def test_w_takes_2n_minus_3_cz_on_a_heron(n):
    placement, _ = placed(f"w{n}", "fake_torino")
    assert placement.preparation.count_ops()["cz"] == placement.two_qubit_gates == 2 * n - 3


@pytest.mark.parametrize("backend", ["aer_ideal", "aer_noisy", "fake_torino", "fake_sherbrooke"])
def test_routed_circuit_is_native_and_measures_the_right_directions(backend):
    circuit = lopsided_circuit(4)
    placement, target = placed(circuit, backend)
    setting = np.random.default_rng(0).normal(size=(4, 3))
    setting /= np.linalg.norm(setting, axis=1, keepdims=True)
    bound = placement.circuit().assign_parameters(measurement_angles(setting))
    for op in bound.data:
        qubits = tuple(placement.layout[bound.find_bit(q).index] for q in op.qubits)
        assert op.name == "barrier" or target.instruction_supported(op.name, qubits)
    state = Statevector(bound.remove_final_measurements(inplace=False))
    vector = Statevector(circuit).data
    expected = (projectors(setting) @ vector @ vector.conj()).real
    assert state.probabilities(list(placement.measured)) == pytest.approx(expected, abs=1e-8)


def test_layout_is_the_best_line_by_gate_and_readout_error():
    placement, target = placed("ghz5", "fake_kingston")

    def infidelity(path):
        errors = [target["cz"][pair].error for pair in pairwise(path)]
        errors += [target["measure"][q,].error + 5 * target["sx"][q,].error for q in path]
        return 1 - np.prod(np.maximum(1 - np.array(errors), 0))

    paths = rx.all_pairs_all_simple_paths(target.build_coupling_map().graph, min_depth=5, cutoff=5)
    best = min(infidelity(p) for ends in paths.values() for group in ends.values() for p in group)
    assert infidelity(placement.qubits) == pytest.approx(best)


@pytest.mark.parametrize(
    "flaw",
    [
        "[readout]\np0_given_1 = [0.01, 0.2, 0.01, 0.01, 0.01]",
        "[readout]\np0_given_1 = [0, 0, 0, 0, 0]\n[two_qubit_gate]\nerror = [0, 0.1, 0, 0]",
    ],
)
def test_layout_avoids_a_bad_readout_or_coupler(write, flaw):
    assert set(placed("ghz3", write("device.toml", flaw))[0].qubits) == {2, 3, 4}


def test_device_without_room_is_refused(write):
    with pytest.raises(qwitlab.InputError, match="6 qubits and the backend only 5"):
        placed("ghz6", "fake_manila")
    with pytest.raises(qwitlab.InputError, match="no 3 qubits joined"):
        placed("ghz3", write("islands.toml", "coupling = [[0, 1], [2, 3]]"))
    with pytest.raises(qwitlab.InputError, match="no working two-qubit gate"):
        placed("ghz3", "fake_kyoto")

import subprocess
import sys

import numpy as np
import pytest
from qiskit.quantum_info import SparsePauliOp, random_statevector

from qwitlab import InputError, QwitlabError, load_witness
from qwitlab.design.svm import arrangements, design_svm, optimise_mixed_state


@pytest.fixture
def tensorflow():
    pytest.importorskip("tensorflow")


@pytest.mark.parametrize(("num_qubits", "count"), [(2, 1), (3, 3), (4, 7), (5, 30), (6, 106)])
def test_arrangements_are_distinct_partitions(num_qubits, count):
    found = arrangements(num_qubits)
    assert len(found) == len(set(map(frozenset, found))) == count
    assert all(sorted(sum(parts, ())) == list(range(num_qubits)) for parts in found)


@pytest.mark.parametrize(
    ("num_qubits", "states", "parameters"), [(3, 12, 132), (4, 44, 788), (5, 220, 5500 + 220)]
)
def test_it_finds_mermins_bias(tensorflow, num_qubits, states, parameters):
    unbiased = load_witness(f"ghz{num_qubits}_mermin").operator[1:]
    descent = optimise_mixed_state(unbiased)
    assert descent.minimum == pytest.approx(-(2 ** (num_qubits - 2)), abs=1e-3)
    assert (descent.num_states, descent.num_parameters) == (states, parameters)
    assert descent.losses[0] > descent.minimum / 2


@pytest.mark.parametrize("scale", [1e-14, 1.0])
def test_it_finds_the_largest_schmidt_value_of_a_complex_state(tensorflow, scale):
    state = random_statevector(8, seed=3).data
    sides = [np.moveaxis(state.reshape(2, 2, 2), axis, 0).reshape(2, 4) for axis in range(3)]
    expected = -max(np.linalg.norm(side, 2) ** 2 for side in sides)
    matrix = -np.outer(state, state.conj())
    descent = optimise_mixed_state(scale * SparsePauliOp.from_operator(matrix))
    assert descent.minimum / scale == pytest.approx(expected, abs=1e-6)
    assert np.trace(matrix @ descent.state) == pytest.approx(expected, abs=1e-6)
    assert np.trace(descent.state) == pytest.approx(1)
    assert np.linalg.eigvalsh(descent.state)[0] > -1e-12


def test_a_seed_repeats_the_loss_curve(tensorflow):
    operator = SparsePauliOp(["XX", "ZY"])
    first, again, other = (optimise_mixed_state(operator, steps=5, seed=s) for s in (1, 1, 2))
    assert first.losses.tolist() == again.losses.tolist() != other.losses.tolist()


def test_the_pipeline_reports_the_optimiser_and_does_not_use_it(tensorflow):
    plain, checked = (design_svm("w3", retrain=False, optimiser=on) for on in (False, True))
    assert checked.witness.operator.to_list() == plain.witness.operator.to_list()
    assert 0 <= checked.details["optimiser_gap"] < 1e-3
    assert checked.details["optimiser_minimum"] == pytest.approx(0, abs=1e-3)
    assert "optimiser_gap" not in plain.details


def test_without_tensorflow_the_message_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorflow", None)
    with pytest.raises(QwitlabError, match=r'pip install "\.\[tensorflow\]"'):
        optimise_mixed_state(SparsePauliOp("XX"))
    with pytest.raises(QwitlabError, match=r'pip install "\.\[tensorflow\]"'):
        design_svm("w6", optimiser=True)


def test_the_package_does_not_load_tensorflow():
    code = "import sys, qwitlab.design.svm; print('tensorflow' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


@pytest.mark.parametrize(
    ("operator", "options", "message"),
    [
        (SparsePauliOp("X" * 8), {}, "8, and the limit is 7"),
        (SparsePauliOp("X"), {}, "at least 2"),
        (SparsePauliOp("XX", 1j), {}, "Hermitian"),
        (SparsePauliOp("II"), {}, "nothing to measure"),
        ("w4_28", {}, "not str"),
        (SparsePauliOp("XX"), {"steps": 0}, "steps is 0"),
        (SparsePauliOp("XX"), {"learning_rate": -1}, "learning_rate is -1"),
    ],
)
def test_bad_input_is_refused(operator, options, message):
    with pytest.raises(InputError, match=message):
        optimise_mixed_state(operator, **options)

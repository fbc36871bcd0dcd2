import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from qiskit import QuantumCircuit
from qiskit.quantum_info import Statevector, random_unitary

from qwitlab import InputError, audit, load_witness, save_witness
from qwitlab.design.svm import design_svm


@pytest.mark.parametrize(("num_qubits", "retrain"), [(4, False), (5, False), (4, True)])
def test_mermins_features_give_mermins_witness(num_qubits, retrain):
    mermin = dict(load_witness(f"ghz{num_qubits}_mermin").operator.to_list())
    design = design_svm(f"ghz{num_qubits}", features=list(mermin), retrain=retrain)
    found = dict(design.witness.operator.to_list())
    scale = 2 ** (num_qubits - 2) / found["I" * num_qubits]
    assert {p: scale * value for p, value in found.items()} == pytest.approx(mermin, rel=0.005)


def test_retraining_nears_the_optimum_on_w4(dense_tolerance):
    design = design_svm("w4", seed=1)
    # No certificate by partial transposes can pass the optimum over PPT mixtures.
    assert 0.51 <= dense_tolerance(design.witness) <= 0.5266
    assert abs(design.witness.bounds.biseparable) < 1e-9
    assert design.details["training_states"] == 6**5 + 1000


@settings(max_examples=6)
@given(st.floats(0.1, np.pi / 4), st.integers(0, 2**31))
def test_two_qubits_reach_the_exact_threshold(dense_tolerance, angle, seed):
    circuit = QuantumCircuit(2)
    circuit.ry(2 * angle, 0)
    circuit.cx(0, 1)
    for qubit in range(2):
        circuit.unitary(random_unitary(2, seed=seed + qubit), qubit)
    exact = 1 - 1 / (1 + 2 * np.sin(2 * angle))
    assert exact - 0.01 < dense_tolerance(design_svm(circuit).witness) <= exact


def test_a_complex_target_beats_its_fidelity_witness(lopsided, dense_tolerance, tmp_path, caplog):
    state = Statevector(lopsided).data.reshape(2, 2, 2)
    alpha = max(np.linalg.norm(np.moveaxis(state, k, 0).reshape(2, 4), 2) ** 2 for k in range(3))
    design = design_svm(lopsided)
    tolerance = dense_tolerance(design.witness)
    assert tolerance > (1 - alpha) / (1 - 1 / 8) + 0.1
    assert json.loads(json.dumps(design.details))["tolerance"] == pytest.approx(tolerance)

    save_witness(design.witness, tmp_path / "designed.json")
    report = audit(tmp_path / "designed.json", seed=9)
    assert report.noise_tolerance.proven == pytest.approx(tolerance)
    assert -1e-9 < report.bounds.biseparable.proven <= report.bounds.biseparable.attained < 1e-3
    assert not caplog.records, "a certificate had to be found again"


def test_a_seed_repeats_the_design():
    first, again, other = (design_svm("w3", retrain=False, seed=s) for s in (4, 4, 5))
    assert first.witness.operator.to_list() == again.witness.operator.to_list()
    assert first.witness.operator.to_list() != other.witness.operator.to_list()
    assert first.details["rounds"] == 0


def test_terms_counts_the_identity(dense_tolerance):
    design = design_svm("w3", terms=14, min_tolerance=0.3)
    assert design.witness.num_terms == 14
    assert dense_tolerance(design.witness) >= 0.3


@pytest.mark.parametrize("floor", [0, 0.45])
def test_the_floor_holds_for_the_proven_tolerance(dense_tolerance, floor):
    witness = design_svm("ghz3", min_tolerance=floor).witness
    assert dense_tolerance(witness) > floor
    assert witness.num_terms <= 5


def test_the_cutoff_leaves_a_ghz_state_its_stabilisers():
    labels = design_svm("ghz3", cutoff=0.05, retrain=False).witness.operator.paulis.to_labels()
    assert set(labels) == {"III", "IZZ", "ZIZ", "ZZI", "XXX", "XYY", "YXY", "YYX"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": ["ZZI", "IZZ"]}, "does not detect it.*Try more features"),
        ({"terms": 2}, "does not detect it.*Try more terms"),
        ({"min_tolerance": 0.9}, "tolerance of 0.57.*a lower min_tolerance"),
        ({"features": ["XII"]}, "cannot detect ghz3"),
        ({"features": []}, "cannot detect ghz3"),
        ({"features": ["XX"]}, "'XX' does not fit"),
        ({"features": ["XQX"]}, "'XQX' does not fit"),
        ({"features": "XXX"}, "Give a list"),
        ({"terms": 2.5}, "is 2.5"),
        ({"cutoff": -0.1}, "cutoff is -0.1"),
        ({"min_tolerance": float("nan")}, "min_tolerance is nan"),
        ({"seed": -1}, "seed is -1"),
    ],
)
def test_what_cannot_be_done_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        design_svm("ghz3", **options)


def test_a_biseparable_target_gets_no_witness():
    circuit = QuantumCircuit(3)
    circuit.h(0)
    circuit.cx(0, 2)
    with pytest.raises(InputError, match="does not detect it"):
        design_svm(circuit)

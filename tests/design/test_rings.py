import numpy as np
import pytest
from scipy.stats import binom

import qwitlab
from qwitlab.backends.resolve import load_backend
from qwitlab.bounds.search import lowest_product_state
from qwitlab.circuits.placement import place
from qwitlab.design import design_optimal
from qwitlab.design.optimal.classes import class_means, dicke_means
from qwitlab.design.optimal.goal import design_goal
from qwitlab.design.optimal.spin_space import SpinSpace
from qwitlab.schemes.collective import dicke_distribution, direction

from dense import SIGMA, dicke_vector, kron, named_vector, projectors


def dense_witness(scheme):
    """Add up the scores in each setting's eigenbasis, without 2ⁿ projectors of that size."""
    total = scheme.offset * np.eye(2**scheme.num_qubits)
    for setting, table in zip(scheme.settings, scheme.tables(), strict=True):
        basis = kron(np.linalg.eigh(-np.tensordot(u, SIGMA, 1))[1] for u in setting)
        total = total + basis * table @ basis.conj().T
    return total


def test_coordinates_of_any_state_give_its_chances():
    vector = np.random.default_rng(0).normal(size=(16, 2)) @ [1, 1j]
    vector /= np.linalg.norm(vector)
    letters = np.array([np.eye(2), *SIGMA])
    paulis = [kron(letters[code >> 2 * q & 3] for q in range(4)) for code in range(256)]
    means = class_means((np.array(paulis) @ vector @ vector.conj()).real, 4)
    space, setting = SpinSpace(4), np.array([direction(0.7, 2.1)] * 4)
    chances = (projectors(setting) @ vector @ vector.conj()).real
    expected = np.bincount([outcome.bit_count() for outcome in range(16)], chances)
    assert space.projectors(setting) @ space.state(means) == pytest.approx(expected)


def test_coordinates_stay_accurate_at_the_limit():
    space, tilted = SpinSpace(20, order=21, real=True), direction(0.6, 0)
    chances = space.projectors(np.array([tilted] * 20)) @ space.state(dicke_means(20, 7))
    assert chances == pytest.approx(dicke_distribution(20, 7, tilted), abs=1e-9)


@pytest.mark.parametrize(("target", "count", "least"), [("w8", 7, 0.79), ("dicke8_4", 5, 0.53)])
def test_ring_design_holds_against_dense_matrices(target, count, least, monkeypatch):
    design = qwitlab.design_witness(target, settings=count, out="w.json")
    monkeypatch.setattr("qwitlab.bounds.spin_prove.prove_spin", None)
    witness = qwitlab.load_witness("w.json")
    assert (witness.bounds, witness.operator) == (design.witness.bounds, None)
    assert witness.num_settings <= count

    matrix, vector = dense_witness(witness.scheme), named_vector(target)
    value = (vector @ matrix @ vector).real
    tolerance = value / (value - np.trace(matrix).real / 256)
    assert least < design.noise_tolerance.proven == pytest.approx(tolerance)
    rng = np.random.default_rng(0)
    for size in (3, 4):
        parts = tuple(range(size)), tuple(range(size, 8))
        assert (
            lowest_product_state(matrix, parts, rng, starts=2).value >= witness.bounds.biseparable
        )


def test_design_for_shots_keeps_its_least_tolerance():
    free, held = (
        design_optimal("w3", local_noise=0.02, settings=4, min_tolerance=least)
        for least in (None, 0.5)
    )
    tolerances = [qwitlab.audit(witness).noise_tolerance.proven for witness in (free, held)]
    assert tolerances[0] < 0.5 <= tolerances[1]


@pytest.mark.parametrize(("backend", "local"), [("aer_ideal", 0.03), ("fake_boston", 0)])
def test_noise_past_the_density_limit_is_local(backend, local):
    state, device = qwitlab.load_state("w12"), load_backend(backend, 12)
    goal = design_goal(state, device, white_noise=0, local_noise=local, min_tolerance=0)
    success = place(state.circuit, device.target, idle_delays=True).success
    # Of the four Paulis that depolarise a qubit, three are errors.
    noise = local + 4 / 3 * (1 - success ** (1 / 12))
    space, tilted = SpinSpace(12), direction(0.6, 1)
    chances = space.projectors(np.array([tilted] * 12)) @ space.state(goal.predicted)
    assert noise > 1e-3
    # Along any direction, a depolarised qubit reads wrongly half of the time.
    wrong = [binom.pmf(range(size + 1), size, noise / 2) for size in range(13)]
    misread = [np.convolve(wrong[12 - ones], wrong[ones][::-1]) for ones in range(13)]
    assert chances == pytest.approx(dicke_distribution(12, 1, tilted) @ misread)


@pytest.mark.parametrize("name", ["w8", "w10", "w12", "w16"])
def test_bundled_w_witness_is_tolerant_and_tight(name):
    report = qwitlab.audit(name)
    assert report.num_settings <= 7
    assert report.noise_tolerance.proven > 0.6
    assert report.bounds.biseparable.attained - 1e-3 < report.bounds.biseparable.proven
    for bracket in vars(report.bounds).values():
        assert 0 <= bracket.proven <= bracket.attained


def test_bundled_witness_saves_shots_under_device_noise():
    ours, fidelity = (qwitlab.plan(name, "fake_boston").shots for name in ("w8", "w8_fidelity"))
    assert 10 * ours < fidelity
    assert qwitlab.measure("w8", "fake_boston", seed=1, save=False).verdict == "genuine"


def test_w7_beside_a_zero_is_not_genuine():
    state = np.kron([1, 0], dicke_vector(7, 1))
    assert qwitlab.measure("w8", "aer_ideal", state=state, seed=1, save=False).verdict != "genuine"

from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from qiskit.quantum_info import SparsePauliOp, pauli_basis, random_statevector

from qwitlab.model.scheme import OnesScore, OutcomeScore, Scheme
from qwitlab.schemes.cover import fewest_settings
from qwitlab.schemes.forecast import forecast
from qwitlab.schemes.pauli import pauli_scheme, scheme_operator

from dense import expectation, random_operator, scheme_matrix


def all_measured(labels, settings):
    def measures(setting, label):
        return all(letter in ("I", axis) for letter, axis in zip(label, setting, strict=True))

    return all(any(measures(setting, label) for setting in settings) for label in labels)


@given(st.integers(1, 6), st.integers(0, 2**32))
def test_cover_is_as_small_as_brute_force_finds(terms, seed):
    labels = random_operator(3, terms, seed).paulis.to_labels()
    cover = fewest_settings(labels)
    assert cover.minimal
    assert all_measured(labels, cover.settings)
    if 1 < len(cover.settings) <= 4:
        every = ["".join(letters) for letters in product("XYZ", repeat=3)]
        fewer = combinations(every, len(cover.settings) - 1)
        assert not any(all_measured(labels, settings) for settings in fewer)


def test_large_cover_is_complete_and_beats_qiskits_grouping():
    labels = [label for label in pauli_basis(6).to_labels() if label.count("I") >= 3]
    cover = fewest_settings(labels)
    assert all_measured(labels, cover.settings)
    assert not cover.minimal
    assert len(cover.settings) < len(SparsePauliOp(labels).group_commuting(qubit_wise=True))


@given(st.integers(2, 4), st.integers(1, 20), st.integers(0, 2**32))
def test_scheme_measures_its_operator_whatever_the_shares(n, terms, seed):
    operator = random_operator(n, terms, seed)
    settings = fewest_settings(operator.paulis.to_labels()).settings
    shares = np.random.default_rng(seed).uniform(0.01, 1, len(settings))
    scheme = pauli_scheme(operator, settings, shares)
    assert np.allclose(scheme_matrix(scheme), operator.to_matrix())
    assert scheme.white_value == pytest.approx(operator.coeffs[0].real)


def test_a_term_is_estimated_from_every_setting_that_measures_it():
    scheme = pauli_scheme(SparsePauliOp(["IZ"], [4.0]), ["XZ", "YZ", "XX"], np.array([3, 1, 5.0]))
    assert np.allclose(scheme.tables(), [[3, -3, 3, -3], [1, -1, 1, -1], [0, 0, 0, 0]])


@given(st.integers(0, 2**32))
def test_any_directions_expand_and_forecast_like_dense_matrices(seed):
    rng = np.random.default_rng(seed)
    settings = rng.normal(size=(2, 3, 3))
    settings /= np.linalg.norm(settings, axis=2, keepdims=True)
    scheme = Scheme(
        settings, (OutcomeScore(rng.normal(size=8)), OnesScore(rng.normal(size=4))), 0.3
    )
    operator, state = scheme_operator(scheme), random_statevector(8, seed=seed)
    assert np.allclose(operator.to_matrix(), scheme_matrix(scheme))
    assert forecast(scheme, state.data).value() == pytest.approx(expectation(operator, state))

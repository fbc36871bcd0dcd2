import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from qiskit.quantum_info import DensityMatrix, random_hermitian

from qwitlab.bounds.check import check, cut_bound
from qwitlab.bounds.cuts import all_cuts, partial_transpose
from qwitlab.bounds.prove import prove
from qwitlab.bounds.search import lowest_biseparable_states, lowest_separable_state
from qwitlab.bounds.sphere import triangulate
from qwitlab.model.witness import Certificate, SphereCertificate, TransposeCertificate

from dense import product_vector, random_operator


def attained(matrix):
    rng = np.random.default_rng(5)
    return lowest_biseparable_states(matrix, rng)[0], lowest_separable_state(matrix, rng)


@pytest.mark.parametrize("part", [(0,), (2,), (0, 1)])
def test_partial_transpose_agrees_with_qiskit(part):
    matrix = random_hermitian(8, seed=1).data
    expected = DensityMatrix(matrix).partial_transpose(list(part)).data
    assert np.allclose(partial_transpose(matrix, part), expected)


@pytest.mark.parametrize("n", range(2, 8))
def test_every_cut_is_listed_once(n):
    sides = {frozenset([frozenset(cut), frozenset(range(n)) - set(cut)]) for cut in all_cuts(n)}
    assert len(sides) == len(all_cuts(n)) == 2 ** (n - 1) - 1


@given(st.integers(2, 4), st.integers(1, 30), st.integers(0, 2**32))
def test_real_states_attain_what_certificates_prove(n, terms, seed):
    matrix = random_operator(n, terms, seed).to_matrix()
    bounds, (across_cut, product) = check(matrix, prove(matrix)), attained(matrix)
    for state, bound in ((across_cut, bounds.biseparable), (product, bounds.separable)):
        vector = product_vector(state)
        assert np.linalg.norm(vector) == pytest.approx(1)
        assert (vector.conj() @ matrix @ vector).real == pytest.approx(state.value)
        assert bound <= state.value
    assert bounds.biseparable == pytest.approx(across_cut.value, abs=0.02)


@given(st.integers(0, 2**32), st.floats(1e-3, 10))
def test_arbitrary_certificates_never_prove_too_much(seed, size):
    rng = np.random.default_rng(seed)
    matrix = random_operator(3, 10, seed).to_matrix()

    def junk(parts):
        shape = (rng.choice([8, 8, 4]), 3, 2)
        return TransposeCertificate({p: size * rng.normal(size=shape) @ [1, 1j] for p in parts})

    cuts = {(0,): junk([(0,), (1,)]), (1,): SphereCertificate(rng.random(200) < 0.4)}
    bounds = check(matrix, Certificate(cuts, junk([(0,), (1, 1), (7,)])))
    across_cut, product = attained(matrix)
    assert bounds.biseparable <= across_cut.value
    assert bounds.separable <= product.value


def test_one_cuts_certificate_does_not_serve_another():
    bell = np.kron([1, 0], np.array([1, 0, 0, 1]) / np.sqrt(2))
    matrix = -np.outer(bell, bell)
    tight = TransposeCertificate({(0,): np.kron([1, 0], [0, -0.5, 0.5, 0])[:, None] * np.sqrt(2)})
    assert cut_bound(matrix, (0,), tight) == pytest.approx(-0.5)
    assert cut_bound(matrix, (2,), tight) == pytest.approx(-1)


def bound_entanglement_witness():
    """Built on an unextendible product basis, so a state with positive transposes gives 0."""
    zero, one, plus, minus = np.array([[1, 0], [0, 1], [0.5**0.5] * 2, [0.5**0.5, -(0.5**0.5)]])
    basis = [(zero, one, plus), (one, plus, zero), (plus, zero, one), (minus, minus, minus)]
    vectors = np.array([np.kron(np.kron(a, b), c) for a, b, c in basis])
    return vectors.T @ vectors


def test_gap_between_the_two_sides_is_reported_not_hidden():
    matrix = bound_entanglement_witness()
    assert check(matrix, prove(matrix)).separable <= 1e-6
    assert attained(matrix)[1].value == pytest.approx(1 - 3 * np.sqrt(6) / 8, abs=1e-6)


def test_sphere_closes_the_gap_that_transposes_leave():
    # Horodecki's 2 x 4 state has a positive partial transpose, yet no product state lies in the
    # range of both it and that transpose. The projectors on their kernels make a witness for it.
    b = 0.3
    rho = b * np.eye(8)
    rho[[0, 1, 2, 5, 6, 7], [5, 6, 7, 0, 1, 2]] = b
    rho[[4, 7], [4, 7]], rho[[4, 7], [7, 4]] = (1 + b) / 2, np.sqrt(1 - b * b) / 2

    def kernel(matrix):
        values, vectors = np.linalg.eigh(matrix)
        return vectors[:, values < 1e-9] @ vectors[:, values < 1e-9].T

    matrix = kernel(rho) + partial_transpose(kernel(partial_transpose(rho, (2,))), (2,))
    assert np.trace(matrix @ rho) == pytest.approx(0, abs=1e-9)
    states = lowest_biseparable_states(matrix, np.random.default_rng(0))
    lowest = next(state.value for state in states if state.parts[0] == (2,))
    assert lowest > 0.005
    proven = cut_bound(matrix, (2,), triangulate(matrix, 2, lowest - 1e-5))
    assert lowest - 1e-4 < proven <= lowest


@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_bounds_scale_with_the_witness(scale):
    matrix = random_operator(3, 12, seed=3).to_matrix()
    plain, scaled = (check(m, prove(m)) for m in (matrix, scale * matrix))
    assert scaled.biseparable / scale == pytest.approx(plain.biseparable, abs=1e-4)

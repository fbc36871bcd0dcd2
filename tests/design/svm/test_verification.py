import tracemalloc

import numpy as np
import pytest
from qiskit.quantum_info import SparsePauliOp

from qwitlab import InputError
from qwitlab.design.svm import verify_numerically


def test_the_mixtures_match_dense_matrices(lopsided):
    operator = SparsePauliOp(["III", "IXY", "IZZ", "IYX", "ZIY"], [0.3, 1, -1, 0.7, 0.4])
    rng, count = np.random.default_rng(1), 8 * 20_000
    one, two = (rng.normal(size=(count, size, 2)) @ [1, 1j] for size in (2, 4))
    states = np.einsum("ka,kb->kab", one, two).reshape(count, 2, 2, 2)
    states = np.concatenate([np.moveaxis(states[k::3], 1, 1 + k) for k in range(3)])
    states = rng.permutation(states).reshape(count, 8)
    states /= np.linalg.norm(states, axis=1, keepdims=True)
    pure = np.einsum("ka,ab,kb->k", states.conj(), operator.to_matrix(), states).real
    values = np.sum(rng.dirichlet([0.2] * 8, 20_000) * pure.reshape(-1, 8), axis=1)

    result = verify_numerically(operator, target=lopsided, num_states=20_000, concentration=0.2)
    assert result.negative_separable / 20_000 == pytest.approx(np.mean(values < 0), abs=0.015)
    assert result.negative_separable > 2000
    assert result.false_detections == 0


def test_random_states_pass_a_witness_whose_sign_proves_nothing():
    result = verify_numerically("w4_28", num_states=20_000)
    assert (result.negative_separable, result.negative_werner) == (0, 20_000)
    assert result.max_noise == pytest.approx(0.4668, abs=1e-4)
    assert result.detected_werner / 20_000 == pytest.approx(0.1423 / 0.4668, abs=0.015)


def test_werner_states_past_the_tolerance_are_missed():
    result = verify_numerically("ghz3_fidelity", num_states=10_001, max_noise=0.8)
    assert result.detected_werner / 10_001 == pytest.approx(4 / 7 / 0.8, abs=0.02)
    assert result == verify_numerically("ghz3_fidelity", num_states=10_001, max_noise=0.8)


def test_memory_does_not_grow_with_the_states():
    peaks = []
    for num_states in (20_000, 200_000):
        tracemalloc.start()
        verify_numerically("w3_fidelity", num_states=num_states)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


@pytest.mark.parametrize(
    ("witness", "options", "message"),
    [
        ("ghz20_mermin", {}, "20, and the limit is 7"),
        (SparsePauliOp(["XX", "ZZ"]), {}, "Give a target"),
        ("w4_28", {"num_states": 2.5}, "num_states is 2.5"),
        ("w4_28", {"concentration": 0}, "concentration is 0"),
        ("w4_28", {"max_noise": 2}, "max_noise is 2"),
    ],
)
def test_bad_input_is_refused(witness, options, message):
    with pytest.raises(InputError, match=message):
        verify_numerically(witness, **options)

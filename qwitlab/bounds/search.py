"""Bounds from above: product states on which ⟨W⟩ is as low as can be found."""

from collections.abc import Sequence

import numpy as np

from qwitlab.bounds.cuts import all_cuts, complement, count_qubits, kron_rows, reorder
from qwitlab.model.order import Array, Part
from qwitlab.model.witness import ProductState

_SCOUTING_SWEEPS = 12
_FINALISTS = 4
_MAX_SWEEPS = 500


def lowest_product_state(
    matrix: Array, parts: tuple[Part, ...], rng: np.random.Generator, *, starts: int = 32
) -> ProductState:
    """Minimise ⟨W⟩ over pure states that are a product over the given parts."""
    tensors = []
    for part in parts:
        size, rest_size = 2 ** len(part), len(matrix) >> len(part)
        ordered = reorder(matrix, [*part, *(q for other in parts if other != part for q in other)])
        tensors.append(ordered.reshape(rest_size, size, rest_size, size))
    return ProductState(parts, *lowest_factors(tensors, rng, starts=starts))


def lowest_factors(
    tensors: Sequence[Array], rng: np.random.Generator, *, starts: int
) -> tuple[tuple[Array, ...], float]:
    """Return the factors of the lowest product state found, and its ⟨W⟩.

    With every factor but one held fixed, the best choice for that one is a lowest eigenvector.
    The search sweeps over the factors from many random starts at once, then finishes the best few.

    Args:
        tensors: For each factor, W with the indices (rest, own, rest, own). Within the rest,
            earlier factors are the faster index.
        rng: For the starts.
        starts: How many.
    """
    others = [[k for k in range(len(tensors)) if k != index] for index in range(len(tensors))]
    blocks = [t.transpose(0, 2, 1, 3).reshape(len(t) ** 2, -1).astype(complex) for t in tensors]
    factors = [rng.normal(size=(starts, tensor.shape[1], 2)) @ [1, 1j] for tensor in tensors]
    factors = [factor / np.linalg.norm(factor, axis=1, keepdims=True) for factor in factors]
    settled = 1e-13 * np.abs(tensors[0]).max()
    values = np.full(starts, np.inf)
    for sweep in range(_MAX_SWEEPS):
        if sweep == _SCOUTING_SWEEPS:
            best = np.argsort(values)[:_FINALISTS]
            factors, values = [factor[best] for factor in factors], values[best]
        before = values
        for index, block in enumerate(blocks):
            fixed = kron_rows([factors[k] for k in others[index]])
            size = factors[index].shape[1]
            reduced = kron_rows([fixed, fixed.conj()]) @ block
            eigenvalues, eigenvectors = np.linalg.eigh(reduced.reshape(-1, size, size))
            values, factors[index] = eigenvalues[:, 0], eigenvectors[:, :, 0]
        if np.max(before - values) <= settled:
            break
    winner = int(np.argmin(values))
    return tuple(tidy(factor[winner]) for factor in factors), float(values[winner])


def lowest_biseparable_states(matrix: Array, rng: np.random.Generator) -> list[ProductState]:
    """Return the lowest state found across each cut, lowest first.

    ⟨W⟩ is linear in the state, so no mixture lies below the lowest of these.
    """
    n = count_qubits(matrix)
    states = [lowest_product_state(matrix, (cut, complement(cut, n)), rng) for cut in all_cuts(n)]
    return sorted(states, key=lambda state: state.value)


def lowest_separable_state(matrix: Array, rng: np.random.Generator) -> ProductState:
    """Return the lowest fully separable state found."""
    parts = tuple((qubit,) for qubit in range(count_qubits(matrix)))
    return lowest_product_state(matrix, parts, rng, starts=256)


def tidy(vector: Array) -> Array:
    """Choose the global phase that makes the largest amplitude positive."""
    return vector * np.exp(-1j * np.angle(vector[np.argmax(np.abs(vector))]))

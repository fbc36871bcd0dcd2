"""A bound across a one-qubit cut, from a polytope around that qubit's Bloch sphere.

With the lone qubit at Bloch vector r, the lowest ⟨W⟩ is λ_min(W_0 + r·W), which is concave in r.
A spherical triangle lies inside the convex hull of its three corners and of those corners pushed
out by 1/h, h being the distance from the centre to the corners' plane. So the least value at
those six points bounds the whole triangle. Unlike partial transposes, this leaves no gap.
"""

from itertools import product

import numpy as np

from qwitlab.bounds.cuts import complement, count_qubits, reorder
from qwitlab.model.order import Array
from qwitlab.model.witness import SphereCertificate

_PAULIS = np.array([[[1, 0], [0, 1]], [[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])
_OCTAHEDRON = np.array([np.diag(signs) for signs in product((1.0, -1.0), repeat=3)])
_MAX_TRIANGLES = 60_000
_MAX_DEPTH = 16


def triangulate(matrix: Array, qubit: int, goal: float) -> SphereCertificate:
    """Split triangles until each proves ``goal``, or the budget of triangles is spent."""
    blocks = _blocks(matrix, qubit)
    triangles, spent = _OCTAHEDRON, 0
    levels: list[Array] = []
    while len(triangles):
        spent += len(triangles)
        split = _triangle_bounds(blocks, triangles) < goal
        if spent + 4 * split.sum() > _MAX_TRIANGLES or len(levels) == _MAX_DEPTH:
            split[:] = False
        levels.append(split)
        triangles = _quarter(triangles[split])
    return SphereCertificate(np.concatenate(levels))


def sphere_bound(matrix: Array, qubit: int, certificate: SphereCertificate) -> float:
    """Return the bound that a triangulation proves.

    Whatever the flags say, the unsplit triangles cover the sphere, so the bound is true.
    """
    triangles, flags = _OCTAHEDRON, certificate.splits[:_MAX_TRIANGLES]
    leaves: list[Array] = []
    while len(triangles):
        split = np.zeros(len(triangles), dtype=bool)
        if len(leaves) < _MAX_DEPTH:
            split[: len(flags)] = flags[: len(split)]
        flags = flags[len(split) :]
        leaves.append(triangles[~split])
        triangles = _quarter(triangles[split])
    return float(_triangle_bounds(_blocks(matrix, qubit), np.concatenate(leaves)).min())


def _blocks(matrix: Array, qubit: int) -> Array:
    """Return W_0, W_x, W_y and W_z, which act on the other qubits."""
    half = len(matrix) // 2
    ordered = reorder(matrix, [qubit, *complement([qubit], count_qubits(matrix))])
    return np.einsum("iajb,pba->pij", ordered.reshape(half, 2, half, 2), _PAULIS) / 2


def _triangle_bounds(blocks: Array, triangles: Array) -> Array:
    first, second, third = triangles.swapaxes(0, 1)
    normals = np.cross(second - first, third - first)
    heights = np.abs(np.sum(normals * first, axis=1)) / np.linalg.norm(normals, axis=1)
    points = np.concatenate([triangles, triangles / heights[:, None, None]], axis=1)
    # Neighbouring triangles share corners.
    points, position = np.unique(points.reshape(-1, 3), axis=0, return_inverse=True)
    lowest = [
        np.linalg.eigvalsh(blocks[0] + np.tensordot(chunk, blocks[1:], axes=1))[:, 0]
        for chunk in np.array_split(points, 1 + len(points) // 512)
    ]
    return np.concatenate(lowest)[position.reshape(-1, 6)].min(axis=1)


def _quarter(triangles: Array) -> Array:
    middles = triangles + np.roll(triangles, -1, axis=1)
    middles /= np.linalg.norm(middles, axis=2, keepdims=True)
    corners = np.concatenate([triangles, middles], axis=1)
    return corners[:, [[0, 3, 5], [1, 4, 3], [2, 5, 4], [3, 4, 5]]].reshape(-1, 3, 3)

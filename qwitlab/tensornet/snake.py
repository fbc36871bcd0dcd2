"""Snake block product states: an MPS for each block, with one tensor that carries the label.

The snake runs through a block's first row from left to right, its second from right to left, and
so on. There is a tensor for each pixel in that order, with the axes (blocks, previous, pixel,
next), and then the label tensor, with the axes (blocks, labels, previous, next). It sits after
half of the pixels, rounded down. Every inner bond has the full dimension, even near the ends
where less would do, since the paper finds that this trains better.

Each half is joined into one matrix before it meets an image, so that this work is shared by a
batch and the rest is matrix products.
"""

from collections.abc import Sequence
from math import isqrt

import numpy as np

from qwitlab.model.extras import Tensor
from qwitlab.model.order import Array
from qwitlab.tensornet.network import PLUS, Network, Shape, product_state, tensorflow


def _shapes(size: int, bond: int, num_blocks: int, num_labels: int) -> list[Shape]:
    bonds = [1, *[bond] * (size**2 - 1), 1]
    sites = [(num_blocks, bonds[site], 2, bonds[site + 1]) for site in range(size**2)]
    return [*sites, (num_blocks, num_labels, bond, bond)]


def _start(shapes: list[Shape]) -> list[Array]:
    sites = [np.eye(shape[1], shape[3])[:, None] * PLUS[:, None] for shape in shapes[:-1]]
    return list(map(np.broadcast_to, [*sites, np.eye(shapes[-1][2])], shapes))


def _contract(tensors: Sequence[Tensor], pixels: Tensor) -> tuple[Tensor, Tensor]:
    tf, (*sites, label) = tensorflow(), tensors
    path = np.arange(len(sites)).reshape(isqrt(len(sites)), -1)
    path[1::2] = path[1::2, ::-1]
    by_row = tf.unstack(pixels)
    qubits, half = [by_row[pixel] for pixel in path.flat], len(sites) // 2
    left, left_gram = _half(sites[:half], qubits[:half])
    mirrored = [tf.transpose(site, (0, 3, 2, 1)) for site in sites[half:]]
    right, right_gram = _half(mirrored[::-1], qubits[half:][::-1])

    overlaps = tf.reduce_sum(left[:, None] * tf.einsum("bcij,bjn->bcin", label, right), axis=2)
    ket = tf.einsum("bik,bcij->bckj", left_gram, label)
    bra = tf.einsum("bckl,bjl->bckj", label, right_gram)
    return overlaps, tf.reduce_sum(ket * bra, axis=(2, 3))


def _half(sites: Sequence[Tensor], qubits: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    """Contract from an end inwards; return each image's bond vector, and the bond's Gram matrix."""
    tf = tensorflow()
    num_blocks, _, _, bond = sites[0].shape
    states = tf.reshape(sites[0], (num_blocks, 2, bond))
    for site in sites[1:]:
        longer = states @ tf.reshape(site, (num_blocks, bond, 2 * bond))
        states = tf.reshape(longer, (num_blocks, -1, bond))
    vectors = tf.matmul(states, product_state(qubits), transpose_a=True)
    return vectors, tf.matmul(states, states, transpose_a=True)


SNAKE = Network(_shapes, _start, _contract)

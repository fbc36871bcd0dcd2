"""Nearest-neighbour block product states: a PEPS for each block and label.

There is a tensor for each pixel of a block, row by row, with the axes (blocks, labels, left,
pixel, up, down, right), or "lpudr" for short. A bond that would leave the block has size 1.

Tensors are joined to each other before they meet an image, so that this work is shared by a
batch and the rest is matrix products. A block of up to 3 × 3 is joined whole. One of 4 × 4 is
joined into quadrants, each of which an image turns into a matrix; the overlap is the trace of
the four matrices' product.
"""

from collections.abc import Sequence
from itertools import product
from math import isqrt, prod

import numpy as np

from qwitlab.model.extras import Tensor
from qwitlab.model.order import Array
from qwitlab.tensornet.network import PLUS, Network, Shape, product_state, tensorflow

# Clockwise from the top left: a quadrant's corner, and its bonds to the previous and the next.
_QUADRANTS = [((0, 0), "dr"), ((0, 2), "ld"), ((2, 2), "ul"), ((2, 0), "ru")]


def _shapes(size: int, bond: int, num_blocks: int, num_labels: int) -> list[Shape]:
    bonds = [1, *[bond] * (size - 1), 1]
    return [
        (num_blocks, num_labels, bonds[column], 2, bonds[row], bonds[row + 1], bonds[column + 1])
        for row, column in product(range(size), repeat=2)
    ]


def _start(shapes: list[Shape]) -> list[Array]:
    tensors = [np.zeros(shape) for shape in shapes]
    for tensor in tensors:
        tensor[:, :, 0, :, 0, 0, 0] = PLUS
    return tensors


def _contract(tensors: Sequence[Tensor], pixels: Tensor) -> tuple[Tensor, Tensor]:
    tf, size = tensorflow(), isqrt(len(tensors))
    grid, qubits = np.arange(size**2).reshape(size, size), tf.unstack(pixels)
    if size < 4:
        states = _join(tensors, grid, "p")
        return states @ product_state(qubits), tf.reduce_sum(tf.square(states), axis=2)

    matrices, doubled = [], []
    for (row, column), bonds in _QUADRANTS:
        sites = grid[row : row + 2, column : column + 2]
        patch = _join(tensors, sites, f"{bonds}p")
        image = product_state([qubits[site] for site in sites.flat])
        matrices.append(tf.einsum("bcijp,bpn->bcijn", patch, image))
        squared = tf.einsum("bcijp,bcklp->bcikjl", patch, patch)
        doubled.append(tf.reshape(squared, (*patch.shape[:2], patch.shape[2] ** 2, -1)))
    top, bottom = _multiply(*matrices[:2]), _multiply(*matrices[2:])
    overlaps = tf.reduce_sum(top * tf.transpose(bottom, (0, 1, 3, 2, 4)), axis=(2, 3))
    return overlaps, tf.einsum("bcij,bcji->bc", doubled[0] @ doubled[1], doubled[2] @ doubled[3])


def _join(tensors: Sequence[Tensor], sites: Array, wanted: str) -> Tensor:
    """Contract a rectangle of sites: each row as a chain, and then the chain of rows.

    Returns:
        The axes (blocks, labels), then one for each wanted letter. Pixels go row by row.
    """
    rows = [_chain([tensors[site] for site in row], "lpudr", "uplrd") for row in sites]
    return _chain(rows, "uplrd", wanted)


def _chain(links: Sequence[Tensor], axes: str, wanted: str) -> Tensor:
    """Contract each link's last axis with the next one's first, and merge axes of one letter.

    ``axes`` names a link's axes after (blocks, labels). Those not ``wanted`` must have size 1.
    """
    tf, batch = tensorflow(), links[0].shape[:2]
    joined = links[0]
    for link in links[1:]:
        bond = link.shape[2]
        joined = tf.reshape(joined, (*batch, -1, bond)) @ tf.reshape(link, (*batch, bond, -1))
    letters = axes[0] + axes[1:-1] * len(links) + axes[-1]
    sizes = [
        links[0].shape[2],
        *(n for link in links for n in link.shape[3:-1]),
        links[-1].shape[-1],
    ]
    # TensorFlow's transpose is slow on so many small axes, so NumPy's says which rows to gather.
    order = np.argsort([wanted.find(letter) for letter in letters], stable=True)
    entries = np.arange(prod(sizes)).reshape(sizes).transpose(order).ravel()
    moved = tf.gather(tf.transpose(tf.reshape(joined, (prod(batch), -1))), entries)
    merged = [prod(n for n, has in zip(sizes, letters, strict=True) if has == w) for w in wanted]
    return tf.reshape(tf.transpose(moved), (*batch, *merged))


def _multiply(first: Tensor, second: Tensor) -> Tensor:
    """Multiply matrices with the axes (blocks, labels, row, column, images).

    Outer products run along the images. A library call for each tiny matrix is 5 times slower.
    """
    tf = tensorflow()
    pairs = zip(tf.unstack(first, axis=3), tf.unstack(second, axis=2), strict=True)
    return tf.add_n([column[:, :, :, None] * row[:, :, None] for column, row in pairs])


PEPS = Network(_shapes, _start, _contract)

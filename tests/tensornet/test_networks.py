"""Both contractions against state vectors that NumPy builds from the tensors, bond by bond."""

from functools import reduce
from itertools import product

import numpy as np
import pytest

from qwitlab.tensornet import encode_images
from qwitlab.tensornet.images import encode_blocks
from qwitlab.tensornet.peps import PEPS
from qwitlab.tensornet.snake import SNAKE
from qwitlab.tensornet.training import loss

LABELS = 3


def contracted(operands, size):
    """Sum over every index but the pixels', which are named by (row, column)."""
    tensor, names = np.ones(()), []
    for other, others in operands:
        shared = [name for name in names if name in others]
        axes = [[group.index(name) for name in shared] for group in (names, others)]
        tensor = np.tensordot(tensor, other, axes)
        names = [name for name in names + others if name not in shared]
    pixels = [names.index(pixel) for pixel in product(range(size), repeat=2)]
    return np.moveaxis(tensor, pixels, range(size**2)).ravel()


def peps_vector(tensors, block, label, size):
    operands = [
        (
            tensors[r * size + c][block, label],
            [("h", r, c), (r, c), ("v", r, c), ("v", r + 1, c), ("h", r, c + 1)],
        )
        for r, c in product(range(size), repeat=2)
    ]
    return contracted(operands, size)


def snake_vector(tensors, block, label, size):
    path = [(r, size - 1 - c if r % 2 else c) for r, c in product(range(size), repeat=2)]
    links = [(site[block], [pixel]) for site, pixel in zip(tensors[:-1], path, strict=True)]
    links.insert(size**2 // 2, (tensors[-1][block, label], []))
    return contracted([(t, [k, *pixel, k + 1]) for k, (t, pixel) in enumerate(links)], size)


def example(network, size, bond):
    """Random tensors for two blocks side by side, and five images."""
    rng = np.random.default_rng(size)
    tensors = [rng.normal(size=shape) for shape in network.shapes(size, bond, 2, LABELS)]
    return tensors, rng.random((5, size, 2 * size))


def dense_images(images):
    return np.array([reduce(np.kron, qubits) for qubits in encode_images(images)])


@pytest.mark.parametrize(
    ("network", "vector", "size", "bond"),
    [(PEPS, peps_vector, size, 2) for size in (1, 2, 3, 4)]
    + [(SNAKE, snake_vector, size, bond) for size, bond in [(2, 2), (2, 18), (3, 5), (4, 3)]],
)
def test_overlaps_and_norms_match_state_vectors(tf, network, vector, size, bond):
    tensors, images = example(network, size, bond)
    blocks = np.split(images, 2, axis=2)
    pixels = np.array([encode_images(block) for block in blocks]).transpose(2, 0, 3, 1)
    overlaps, norms = network.contract([tf.constant(tensor) for tensor in tensors], pixels)
    for block, label in product(range(2), range(LABELS)):
        state = vector(tensors, block, label, size)
        expected = dense_images(blocks[block]) @ state
        assert overlaps[block, label].numpy() == pytest.approx(expected, rel=1e-10)
        assert float(norms[block, label]) == pytest.approx(state @ state, rel=1e-10)


@pytest.mark.parametrize(("network", "vector"), [(PEPS, peps_vector), (SNAKE, snake_vector)])
def test_the_loss_is_the_papers(tf, network, vector):
    (tensors, images), labels = example(network, 2, 2), np.array([0, 2, 1, 1, 0])
    states = np.array(
        [np.kron(*(vector(tensors, b, label, 2) for b in range(2))) for label in range(LABELS)]
    )
    squares = (dense_images(np.concatenate(np.split(images, 2, axis=2), axis=1)) @ states.T) ** 2
    chances = squares[range(5), labels] / squares.sum(axis=1)
    expected = -np.log(chances).mean() + 0.7 * np.abs(np.log((states**2).sum(axis=1))).sum()
    constants = [tf.constant(tensor, tf.float32) for tensor in tensors]
    value = loss(network, constants, encode_blocks(images, 2), labels, 0.7)
    assert float(value) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("network", [PEPS, SNAKE])
def test_an_overlap_too_small_for_a_float_has_its_logarithm(tf, network):
    start = network.start(network.shapes(2, 2, 2500, 2))
    constants = [tf.constant(tensor, tf.float32) for tensor in start]
    overlaps, norms = network.logarithms(constants, encode_blocks(np.zeros((1, 100, 100)), 2))
    assert overlaps.numpy() == pytest.approx(np.full((1, 2), -10_000 * np.log(2)), rel=1e-4)
    assert norms.numpy() == pytest.approx([0, 0], abs=0.01)

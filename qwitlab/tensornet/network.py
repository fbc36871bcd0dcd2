"""What the two kinds of block product state have in common."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import TypeAlias

import numpy as np

from qwitlab.model.extras import Tensor, load_tensorflow
from qwitlab.model.order import Array

Shape: TypeAlias = tuple[int, ...]

PLUS = np.sqrt([0.5, 0.5])
"""Training starts near this state on every qubit, since no pixel is orthogonal to it."""


@dataclass(frozen=True)
class Network:
    """One way to write the state of each block and label as a network of small tensors.

    Attributes:
        shapes: Given the block size, the bond dimension and the numbers of blocks and of labels,
            returns the shape of each tensor.
        start: Given those shapes, returns tensors that put :data:`PLUS` on every qubit.
        contract: Given the tensors and the output of ``encode_blocks``, returns each block's
            overlaps, shaped (blocks, labels, images), and squared norms, shaped (blocks, labels).
    """

    shapes: Callable[[int, int, int, int], list[Shape]]
    start: Callable[[list[Shape]], list[Array]]
    contract: Callable[[Sequence[Tensor], Tensor], tuple[Tensor, Tensor]]

    def logarithms(
        self, tensors: Sequence[Tensor], pixels: Tensor, smoothing: Tensor = 0.0
    ) -> tuple[Tensor, Tensor]:
        """Return ln |⟨T_ℓ|x⟩|², shaped (images, labels), and ln ⟨T_ℓ|T_ℓ⟩ for each label.

        A product over blocks would underflow, so their logarithms are added. A block's square is
        kept above 1e-30, so that an exact zero has a finite logarithm and gradient. In training,
        ``smoothing`` times its mean over the labels is added too.
        """
        tf = tensorflow()
        overlaps, norms = self.contract(tensors, pixels)
        squares = tf.square(overlaps)
        squares += smoothing * tf.reduce_mean(squares, axis=1, keepdims=True) + 1e-30
        log_overlaps, log_norms = (tf.reduce_sum(tf.math.log(x), axis=0) for x in (squares, norms))
        return tf.transpose(log_overlaps), log_norms


def tensorflow() -> ModuleType:
    """Return TensorFlow, or say how to install it."""
    return load_tensorflow("a block product state classifier")


def product_state(qubits: Sequence[Tensor]) -> Tensor:
    """Expand qubits of shape (blocks, 2, images), with the first as the slowest index."""
    if len(qubits) == 1:
        return qubits[0]
    # By halves, only the last product has the full size.
    slow, fast = (
        product_state(qubits[: len(qubits) // 2]),
        product_state(qubits[len(qubits) // 2 :]),
    )
    shape = (slow.shape[0], slow.shape[1] * fast.shape[1], -1)
    return tensorflow().reshape(slow[:, :, None] * fast[:, None], shape)

"""Fit a block product state to labelled images with Adam, and evaluate it."""

from collections.abc import Sequence
from math import ceil

import numpy as np

from qwitlab.model.errors import QwitlabError
from qwitlab.model.extras import Tensor
from qwitlab.model.order import Array
from qwitlab.model.progress import track
from qwitlab.tensornet.images import encode_blocks
from qwitlab.tensornet.network import Network, tensorflow
from qwitlab.tensornet.recipe import Recipe

_START_NOISE = 0.02
"""Added to every entry at the start. Without it the unused bonds would have no gradient."""


def loss(
    network: Network,
    tensors: Sequence[Tensor],
    pixels: Tensor,
    labels: Tensor,
    alpha: float,
    smoothing: Tensor = 0.0,
) -> Tensor:
    """Return the mean of −ln p(ℓ|x), plus α Σ_ℓ |ln ⟨T_ℓ|T_ℓ⟩|.

    The probability p(ℓ|x) = |⟨T_ℓ|x⟩|² / Σ_k |⟨T_k|x⟩|² is the softmax of the logarithms.
    """
    tf = tensorflow()
    log_overlaps, log_norms = network.logarithms(tensors, pixels, smoothing)
    surprise = tf.nn.sparse_softmax_cross_entropy_with_logits(labels, log_overlaps)
    return tf.reduce_mean(surprise) + alpha * tf.reduce_sum(tf.abs(log_norms))


def train(recipe: Recipe, grids: Array, labels: Array) -> tuple[list[Array], Array]:
    """Return the trained tensors and each epoch's mean loss, for labels numbered from 0.

    Raises:
        QwitlabError: If TensorFlow is not installed, or the loss stops being finite.
    """
    shapes = recipe.shapes(int(labels.max()) + 1)
    tf, rng = tensorflow(), np.random.default_rng(recipe.seed)
    tensors = [
        tf.Variable(rng.normal(start, _START_NOISE), dtype=tf.float32)
        for start in recipe.network.start(shapes)
    ]
    num_batches = ceil(len(grids) / recipe.batch_size)
    num_steps = recipe.epochs * num_batches
    schedule = tf.keras.optimizers.schedules.CosineDecay(recipe.learning_rate, num_steps)
    # The gradient of a logarithm is unbounded where a block's overlap passes through 0, and one
    # such image would swamp Adam's averages for hundreds of steps.
    adam = tf.keras.optimizers.Adam(schedule, global_clipnorm=1.0)
    adam.build(tensors)
    pixel_shape = (recipe.block_size**2, shapes[0][0], 2, None)
    signature = [tf.TensorSpec(pixel_shape, tf.float32), tf.TensorSpec([None], tf.int64)]

    @tf.function(input_signature=signature, autograph=False)
    def step(pixels: Tensor, answers: Tensor) -> Tensor:
        # A zero overlap is a wall in the paper's loss, which traps a block on the wrong side.
        # Smoothing lowers the wall, and fades so that training ends on the paper's loss.
        smoothing = recipe.smoothing * (1 - tf.cast(adam.iterations, tf.float32) / num_steps) ** 2
        with tf.GradientTape() as tape:
            value = loss(recipe.network, tensors, pixels, answers, recipe.alpha, smoothing)
        adam.apply_gradients(zip(tape.gradient(value, tensors), tensors, strict=True))
        return value

    batches = (
        (epoch, batch)
        for epoch in range(recipe.epochs)
        for batch in np.array_split(rng.permutation(len(grids)), num_batches)
    )
    losses = np.zeros(recipe.epochs)
    for epoch, batch in track(batches, f"Training a {recipe.kind} classifier", total=num_steps):
        value = float(step(encode_blocks(grids[batch], recipe.block_size), labels[batch]))
        if not np.isfinite(value):
            raise QwitlabError(
                f"the loss became {value} in epoch {epoch + 1}. Lower learning_rate from "
                f"{recipe.learning_rate:g}."
            )
        losses[epoch] += value / num_batches
    return [tensor.numpy() for tensor in tensors], losses


def log_overlaps(recipe: Recipe, tensors: Sequence[Array], grids: Array) -> Array:
    """Return ln |⟨T_ℓ|x⟩|², with a row for each image and a column for each label."""
    constants = [tensorflow().constant(tensor) for tensor in tensors]
    rows = []
    for first in track(range(0, len(grids), recipe.batch_size), "Classifying"):
        pixels = encode_blocks(grids[first : first + recipe.batch_size], recipe.block_size)
        rows.append(recipe.network.logarithms(constants, pixels)[0].numpy())
    return np.concatenate(rows, dtype=float)

"""Images as product states, with a qubit for each pixel."""

from math import isqrt

import numpy as np
from numpy.typing import ArrayLike

from qwitlab.model.errors import InputError
from qwitlab.model.options import checked_count
from qwitlab.model.order import Array

_FORM = (
    "Images are an array of numbers with shape (images, height, width), or (images, pixels) for "
    "images that are square or whose image_shape is given."
)


def encode_images(images: ArrayLike, image_shape: tuple[int, int] | None = None) -> Array:
    """Map each pixel x to the qubit (cos πx/2, sin πx/2), so that each image is a product state.

    Args:
        images: Values from 0 to 1, with shape (images, height, width) or (images, pixels).
        image_shape: The height and width of flat images that are not square.

    Returns:
        Shape (images, qubits, 2), where the pixel in row r and column c is qubit r·width + c.
        As a sum of product states, the images of one class are the paper's |Σ_ℓ⟩.

    >>> encode_images([[[0.0, 1.0]]]).round(6)
    array([[[1., 0.],
            [0., 1.]]])
    """
    grids = checked_images(images, image_shape)
    return np.stack(_amplitudes(grids.reshape(len(grids), -1).astype(float)), axis=2)


def encode_blocks(grids: Array, block_size: int) -> Array:
    """Encode checked images block by block, filling the last blocks with pixels of 0.

    Returns:
        Shape (pixels of a block, blocks, 2, images). Both pixels and blocks go row by row.
    """
    rows, columns = (-size % block_size for size in grids.shape[1:])
    padded = np.pad(grids.astype(np.float32), [(0, 0), (0, rows), (0, columns)])
    split = padded.reshape(len(grids), padded.shape[1] // block_size, block_size, -1, block_size)
    pixels = split.transpose(2, 4, 1, 3, 0).reshape(block_size**2, -1, len(grids))
    return np.stack(_amplitudes(pixels), axis=2)


def count_blocks(image_shape: tuple[int, ...], block_size: int) -> int:
    """Return how many blocks cover an image.

    >>> count_blocks((28, 28), 3)
    100
    """
    return -(-image_shape[0] // block_size) * -(-image_shape[1] // block_size)


def checked_images(images: ArrayLike, image_shape: tuple[int, ...] | None = None) -> Array:
    """Return the images with shape (images, height, width), without copying them.

    Raises:
        InputError: If they have another shape, or a value that is not a number from 0 to 1.
    """
    try:
        array = np.asarray(images)
    except ValueError as error:
        raise InputError(f"the images have different sizes. {_FORM}") from error
    if array.ndim not in (2, 3) or not array.size or array.dtype.kind not in "biuf":
        raise InputError(f"the images have shape {array.shape} and type {array.dtype}. {_FORM}")
    grids = array.reshape(len(array), *_grid_shape(array.shape, image_shape))
    # NaN fails both comparisons.
    if not 0 <= grids.min() <= grids.max() <= 1:
        image, row, column = np.unravel_index(np.argmin((grids >= 0) & (grids <= 1)), grids.shape)
        value = grids[image, row, column]
        remedy = "Divide 8-bit pixels by 255." if value > 1 else "Replace or rescale it."
        raise InputError(
            f"image {image} has the value {value} in row {row}, column {column}. Every value must "
            f"lie from 0 to 1. {remedy}"
        )
    return grids


def _grid_shape(shape: tuple[int, ...], wanted: tuple[int, ...] | None) -> tuple[int, ...]:
    if wanted is None:
        if len(shape) == 2 and isqrt(shape[1]) ** 2 != shape[1]:
            raise InputError(f"the images have {shape[1]} pixels, which is not a square. {_FORM}")
        return shape[1:] if len(shape) == 3 else (isqrt(shape[1]),) * 2
    if not isinstance(wanted, tuple | list) or len(wanted) != 2:
        raise InputError(f"image_shape is {wanted!r}. It must be a pair: (height, width).")
    height, width = (checked_count(size, "a side of image_shape") for size in wanted)
    if shape[1:] not in ((height, width), (height * width,)):
        raise InputError(
            f"the images have shape {shape}, and each must be {height} × {width}. Pass shape "
            f"(images, {height}, {width}) or (images, {height * width})."
        )
    return height, width


def _amplitudes(pixels: Array) -> tuple[Array, Array]:
    # Two sines give exact zeros at both ends, where the cosine of a rounded π/2 would not.
    return np.sin(np.pi / 2 * (1 - pixels)), np.sin(np.pi / 2 * pixels)

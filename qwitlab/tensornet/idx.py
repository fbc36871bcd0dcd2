"""Labelled images from IDX files, the format of MNIST and Fashion-MNIST."""

import gzip
import struct
import zlib
from math import prod
from os import PathLike
from pathlib import Path

import numpy as np

from qwitlab.model.errors import InputError
from qwitlab.model.limits import MAX_FILE_BYTES, require_at_most
from qwitlab.model.order import Array

_PREFIXES = {"train": "train", "test": "t10k"}


def load_idx(folder: str | PathLike[str], split: str = "train") -> tuple[Array, Array]:
    """Read one split of a data set that is laid out as MNIST is.

    Args:
        folder: It holds ``train-images-idx3-ubyte`` and ``train-labels-idx1-ubyte``, and the same
            with ``t10k`` for the test split. Each may be compressed, with ``.gz`` added.
        split: ``"train"`` or ``"test"``.

    Returns:
        The images, with shape (images, height, width) and values from 0 to 1, and their labels.

    Raises:
        InputError: If a file is missing, damaged or too large, or the two do not match.
    """
    if split not in _PREFIXES:
        raise InputError(f"split is {split!r}. It must be 'train' or 'test'.")
    images = _read(Path(folder, f"{_PREFIXES[split]}-images-idx3-ubyte"), 3)
    labels = _read(Path(folder, f"{_PREFIXES[split]}-labels-idx1-ubyte"), 1)
    if len(images) != len(labels):
        raise InputError(
            f"{folder} has {len(images):,} {split} images and {len(labels):,} labels. Each image "
            "needs one; take both files from the same data set."
        )
    return images / np.float32(255), labels.astype(int)


def _read(path: Path, rank: int) -> Array:
    packed = path.with_suffix(".gz")
    if not path.exists() and not packed.exists():
        raise InputError(
            f"{path.parent} has neither {path.name} nor {packed.name}. Name the folder that holds "
            "the IDX files."
        )
    path = path if path.exists() else packed
    try:
        with gzip.open(path) if path == packed else path.open("rb") as file:
            magic, *shape = struct.unpack(f">{rank + 1}I", file.read(4 * (rank + 1)))
            if magic != 0x800 + rank:
                raise InputError(
                    f"{path} starts with {magic:#010x}, and an IDX file of bytes in {rank} "
                    f"dimensions starts with {0x800 + rank:#010x}. Fetch the file again."
                )
            require_at_most(prod(shape), MAX_FILE_BYTES, f"values in {path}")
            values = np.frombuffer(file.read(prod(shape) + 1), dtype=np.uint8)
    except (OSError, EOFError, struct.error, zlib.error) as error:
        raise InputError(f"cannot read {path} as an IDX file: {error}. Fetch it again.") from error
    if len(values) != prod(shape):
        raise InputError(
            f"{path} does not hold the {prod(shape):,} values that its header gives. Fetch the "
            "file again."
        )
    return values.reshape(shape)

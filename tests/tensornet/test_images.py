import gzip
import struct

import numpy as np
import pytest

from qwitlab import InputError
from qwitlab.tensornet import encode_images, load_idx, window
from qwitlab.tensornet.images import encode_blocks

IMAGES = np.random.default_rng(0).random((3, 4, 5))
BYTES = np.arange(24, dtype=np.uint8).reshape(2, 3, 4) * 11


def idx(array):
    return struct.pack(f">{array.ndim + 1}I", 0x800 + array.ndim, *array.shape) + array.tobytes()


def test_each_pixel_is_a_qubit_and_a_window_finds_it():
    states = encode_images(IMAGES)
    angles = np.pi / 2 * IMAGES[:, 1:3, 2:5].reshape(3, -1)
    expected = np.stack([np.cos(angles), np.sin(angles)], axis=2)
    assert np.allclose(states[:, window((4, 5), 1, 2, 2, 3)], expected)
    assert np.array_equal(encode_images(IMAGES.reshape(3, 20), (4, 5)), states)
    with pytest.raises(InputError, match="column 5, outside"):
        window((4, 5), 1, 3, 2, 3)


def test_blocks_past_the_edge_are_filled_with_pixels_of_0():
    top_right = np.pad(IMAGES[:, :3, 3:], [(0, 0), (0, 0), (0, 1)])
    blocks = encode_blocks(IMAGES, 3)
    assert blocks.shape == (9, 4, 2, 3)
    assert np.allclose(blocks[:, 1].transpose(2, 0, 1), encode_images(top_right), atol=1e-6)


@pytest.mark.parametrize(
    ("images", "shape", "message"),
    [
        ([[[0, 255]]], None, "255 in row 0, column 1.*Divide"),
        ([[[0.5]], [[np.nan]]], None, "image 1 has the value nan"),
        ([[[-0.1]]], None, "-0.1"),
        ([0.5], None, r"shape \(1,\)"),
        (np.zeros((0, 2, 2)), None, "shape"),
        ([[[0.5j]]], None, "complex"),
        ([[0, 1], [0]], None, "different sizes"),
        (np.zeros((1, 6)), None, "not a square"),
        (np.zeros((1, 3, 2)), (2, 3), "must be 2 × 3"),
        (np.zeros((1, 6)), 6, "pair"),
    ],
)
def test_bad_images_are_explained(images, shape, message):
    with pytest.raises(InputError, match=message):
        encode_images(images, shape)


def test_idx_files_are_read_plain_or_compressed(write):
    write("t10k-images-idx3-ubyte.gz", gzip.compress(idx(BYTES)))
    write("t10k-labels-idx1-ubyte", idx(np.uint8([7, 2])))
    images, labels = load_idx(".", "test")
    assert np.allclose(images, BYTES / 255)
    assert labels.tolist() == [7, 2]
    with pytest.raises(InputError, match="neither train-images"):
        load_idx(".")
    with pytest.raises(InputError, match="split is 'val'"):
        load_idx(".", "val")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (gzip.compress(idx(BYTES))[:-12], "cannot read"),
        (idx(BYTES), "cannot read"),
        (gzip.compress(idx(BYTES)[:-1]), "24 values"),
        (gzip.compress(idx(BYTES.ravel())), "starts with 0x00000801"),
        (gzip.compress(struct.pack(">4I", 0x803, 10**6, 10**3, 10**3)), "too many values"),
        (gzip.compress(idx(BYTES[:1])), "1 train images and 2 labels"),
    ],
    ids=["cut", "not gzip", "short", "magic", "huge", "unequal"],
)
def test_bad_idx_files_are_explained(write, content, message):
    write("train-images-idx3-ubyte.gz", content)
    write("train-labels-idx1-ubyte", idx(np.uint8([7, 2])))
    with pytest.raises(InputError, match=message):
        load_idx(".")

import json
import re
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone, is_classifier
from sklearn.datasets import load_digits
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import train_test_split

from qwitlab import InputError, QwitlabError
from qwitlab.tensornet import NearestNeighbourClassifier, SnakeClassifier, load_classifier

from dense import ROOT

DIGITS = load_digits()
TRAIN, TEST, TRAIN_LABELS, TEST_LABELS = train_test_split(
    DIGITS.data / 16, DIGITS.target, random_state=0
)
STRIPS = np.random.default_rng(0).random((60, 3, 5))
SIDES = np.where(STRIPS[:, 2, 4] > 0.5, "dark", "light")


@pytest.fixture(scope="module")
def small(tf):
    options = {"epochs": 40, "batch_size": 32, "learning_rate": 0.02, "image_shape": (3, 5)}
    model = SnakeClassifier(block_size=2, bond_dimension=np.int64(2), seed=None, **options)
    return model.fit(STRIPS.reshape(60, 15), SIDES)


@pytest.mark.parametrize(
    "model", [NearestNeighbourClassifier(epochs=12), SnakeClassifier(block_size=3, epochs=12)]
)
def test_it_learns_digits_and_survives_saving(tf, model):
    model.set_params(learning_rate=0.01).fit(TRAIN, TRAIN_LABELS)
    assert model.score(TEST, TEST_LABELS) > 0.93
    assert model.loss_curve_[-1] < model.loss_curve_[0] / 3
    chances = model.predict_proba(TEST.reshape(-1, 8, 8))
    assert np.allclose(chances.sum(axis=1), 1)

    model.save("digits.npz")
    loaded = load_classifier("digits.npz")
    assert type(loaded) is type(model)
    assert loaded.get_params() == model.get_params() | {"image_shape": (8, 8)}
    assert np.array_equal(loaded.predict_proba(TEST), chances)
    with pytest.raises(InputError, match="already exists"):
        model.save("digits.npz")


def test_any_grid_and_any_labels(small):
    # The deciding pixel is in the corner, where the blocks do not fit.
    assert small.score(STRIPS, SIDES) > 0.9
    assert (small.classes_.tolist(), small.n_features_in_) == (["dark", "light"], 15)
    small.save("small.npz")
    assert np.array_equal(load_classifier("small.npz").predict(STRIPS), small.predict(STRIPS))
    with pytest.raises(InputError, match="must be 3 × 5"):
        small.predict(STRIPS.swapaxes(1, 2))


def test_a_clone_with_the_drawn_seed_repeats_the_training(small):
    again = clone(small).set_params(seed=small.recipe_.seed)
    assert is_classifier(again)
    with pytest.raises(NotFittedError):
        again.predict(STRIPS)
    assert np.array_equal(again.fit(STRIPS, SIDES).loss_curve_, small.loss_curve_)


def test_divergence_is_reported(tf):
    with pytest.raises(QwitlabError, match="Lower learning_rate"):
        NearestNeighbourClassifier(block_size=1, learning_rate=1e30).fit(STRIPS, SIDES)


@pytest.mark.parametrize(
    ("model", "images", "labels", "message"),
    [
        (SnakeClassifier(), STRIPS * 255, SIDES, "Divide"),
        (SnakeClassifier(), STRIPS, SIDES[1:], "60 images and 59 labels"),
        (SnakeClassifier(), STRIPS, STRIPS[:, 0, 0], "whole numbers or of strings"),
        (SnakeClassifier(), STRIPS, STRIPS[:, 0] > 0.5, "one list"),
        (SnakeClassifier(), STRIPS, [3] * 60, "every label is 3"),
        (SnakeClassifier(block_size=1), STRIPS, SIDES, "block_size is 1.* 2 to 4"),
        (NearestNeighbourClassifier(block_size=5), STRIPS, SIDES, "block_size is 5.* 1 to 4"),
        (SnakeClassifier(bond_dimension=33), STRIPS, SIDES, "bond_dimension is 33"),
        (SnakeClassifier(epochs=0), STRIPS, SIDES, "epochs is 0"),
        (SnakeClassifier(learning_rate=0), STRIPS, SIDES, "learning_rate is 0"),
        (SnakeClassifier(alpha=np.nan), STRIPS, SIDES, "alpha is nan"),
        (SnakeClassifier(), np.zeros((2, 400, 400)), [0, 1], "too many parameters"),
        (SnakeClassifier(), np.zeros((2, 200, 200)), [0, 1], "smaller batch_size"),
    ],
)
def test_bad_input_is_explained(model, images, labels, message):
    with pytest.raises(InputError, match=message):
        model.fit(images, labels)


def test_without_tensorflow_the_message_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorflow", None)
    with pytest.raises(QwitlabError, match=r'pip install "\.\[tensorflow\]"'):
        SnakeClassifier().fit(STRIPS, SIDES)


@pytest.mark.parametrize(
    ("header", "arrays", "message"),
    [
        ({"version": 2}, {}, "format version 2"),
        ({"format": "other"}, {}, "its format is 'other'"),
        ({"recipe": {}}, {}, "no field 'kind'"),
        ({"classes": ["a", "b", "c"]}, {}, "tensor_4 must be"),
        ({}, {"tensor_0": np.full((6, 1, 2, 2), np.nan, "f4")}, "tensor_0 must be finite"),
        ({}, {"losses": np.array([{}])}, "Object arrays cannot be loaded"),
    ],
)
def test_changed_files_are_refused(small, header, arrays, message):
    small.save("good.npz")
    with np.load("good.npz") as archive:
        text = json.dumps(json.loads(str(archive["header"])) | header)
        np.savez("bad.npz", **dict(archive) | arrays | {"header": text})
    with pytest.raises(InputError, match=message):
        load_classifier("bad.npz")


def test_damaged_and_missing_files_are_refused(small, write):
    small.save("good.npz")
    good = Path("good.npz").read_bytes()
    at = good.index(small.tensors_[1].tobytes())
    for content in (b"", good[:-100], good[:at] + b"\xff" * 4 + good[at + 4 :]):
        with pytest.raises(InputError, match="damaged"):
            load_classifier(write("bad.npz", content))
    with pytest.raises(InputError, match="cannot read"):
        load_classifier("missing.npz")


def test_the_manuals_example_learns(tf):
    # Its block is marked `py`, so that the docs' own test does not need TensorFlow.
    page = (ROOT / "docs" / "tensor-networks.md").read_text(encoding="utf-8")
    exec(re.search(r"```py\n(.*?)```", page, re.DOTALL)[1], names := {})
    assert names["accuracy"] > 0.85

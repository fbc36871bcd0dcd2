"""The checked choices that define a classifier and its training, and the limits on its size."""

from dataclasses import dataclass
from math import inf, prod
from numbers import Real
from typing import Any

from qwitlab.model.errors import InputError
from qwitlab.model.limits import require_at_most
from qwitlab.model.options import checked_count, checked_seed
from qwitlab.tensornet.images import count_blocks
from qwitlab.tensornet.network import Network, Shape
from qwitlab.tensornet.peps import PEPS
from qwitlab.tensornet.snake import SNAKE

MAX_BLOCK_SIZE = 4
MAX_BOND_DIMENSION = 32
MAX_PARAMETERS = 2**24
MAX_BATCH_VALUES = 2**27
"""An estimate of the numbers that one step of training holds at once."""

_NETWORKS = {"nearest-neighbour": PEPS, "snake": SNAKE}


@dataclass(frozen=True)
class Recipe:
    """A classifier's kind and its parameters, which the classifiers describe."""

    kind: str
    block_size: int
    bond_dimension: int
    epochs: int
    batch_size: int
    learning_rate: float
    alpha: float
    smoothing: float
    seed: int
    image_shape: Shape

    @property
    def network(self) -> Network:
        """The layout of its tensors, and their contraction."""
        return _NETWORKS[self.kind]

    def shapes(self, num_labels: int) -> list[Shape]:
        """Return the shape of each tensor, or refuse a model that is past a limit."""
        size, blocks = self.block_size, count_blocks(self.image_shape, self.block_size)
        shapes = self.network.shapes(size, self.bond_dimension, blocks, num_labels)
        remedy = "Use smaller images, fewer classes or a smaller"
        require_at_most(sum(map(prod, shapes)), MAX_PARAMETERS, "parameters", f"{remedy} model.")
        # An image's expanded pixels, then its bonds for each label. The joined tensors take about
        # as much as 16 images do.
        each = blocks * (2 ** min(size**2, 9) + 6 * size**2 * num_labels)
        values = each * (self.batch_size + 16)
        require_at_most(values, MAX_BATCH_VALUES, "values in a batch", f"{remedy} batch_size.")
        return shapes


def checked_recipe(given: dict[str, Any]) -> Recipe:
    """Build a recipe from a value for each of its fields.

    Raises:
        InputError: If a value is outside its range.
    """
    kind, (height, width) = given["kind"], given["image_shape"]
    if kind not in _NETWORKS:
        raise InputError(f"the kind of classifier is {kind!r}. It must be one of {[*_NETWORKS]}.")
    return Recipe(
        kind,
        _between(given["block_size"], "block_size", 2 if kind == "snake" else 1, MAX_BLOCK_SIZE),
        _between(given["bond_dimension"], "bond_dimension", 1, MAX_BOND_DIMENSION),
        checked_count(given["epochs"], "epochs"),
        checked_count(given["batch_size"], "batch_size"),
        _rate(given["learning_rate"], "learning_rate", may_be_zero=False),
        _rate(given["alpha"], "alpha", may_be_zero=True),
        _rate(given["smoothing"], "smoothing", may_be_zero=True),
        checked_seed(given["seed"]),
        (checked_count(height, "the images' height"), checked_count(width, "the images' width")),
    )


def _between(value: int, name: str, least: int, most: int) -> int:
    if not isinstance(value, Real) or value not in range(least, most + 1):
        raise InputError(f"{name} is {value!r}. It must be a whole number from {least} to {most}.")
    return int(value)


def _rate(value: float, name: str, *, may_be_zero: bool) -> float:
    if not isinstance(value, Real) or not (0 < float(value) < inf or (may_be_zero and value == 0)):
        rule = "0 or more" if may_be_zero else "above 0"
        raise InputError(f"{name} is {value!r}. It must be a finite number, {rule}.")
    return float(value)

"""Settings up to the signs of their directions, which only rename the outcomes."""

from dataclasses import dataclass

import numpy as np

from qwitlab.model.order import Array, setting_label
from qwitlab.model.scheme import Scheme

_DIGITS = 6
"""Directions that agree this far are taken as one. What they differ by is charged to the bounds."""


@dataclass(frozen=True, eq=False)
class Fit:
    """A scheme on some of the measured axes that comes close to a witness.

    Attributes:
        scheme: Its settings may differ from the axes in their signs.
        used: The axis of each of its settings.
        residual: At least the norm of its difference from the witness.
    """

    scheme: Scheme
    used: Array
    residual: float


def merge_axes(settings: Array, sizes: Array) -> tuple[Array, Array, Array]:
    """Merge equal and opposite settings.

    Returns:
        The distinct axes, each one's shots, and the axis of each setting.

    >>> merge_axes(np.array([[[0, 0, 1.0]], [[0, 0, -1.0]]]), np.array([3, 4]))[1].tolist()
    [7]
    """
    snapped = np.where(np.abs(settings) < 10.0**-_DIGITS, 0.0, settings)
    snapped /= np.linalg.norm(snapped, axis=2, keepdims=True)
    leading = np.take_along_axis(snapped, np.argmax(snapped != 0, axis=2)[..., None], axis=2)
    axes = snapped * np.sign(leading) + 0.0
    keys = axes.reshape(len(axes), -1).round(_DIGITS) + 0.0
    _, first, axis = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    return axes[first], np.bincount(axis.ravel(), sizes).astype(np.int64), axis.ravel()


def compare(settings: Array, others: Array) -> tuple[Array, Array]:
    """Return which directions are opposite, and how far apart the settings are otherwise.

    The distance bounds the total variation between the two settings' outcomes, on any state.
    """
    flips = np.sum(settings * others, axis=-1) < 0
    gaps = np.linalg.norm(settings - np.where(flips[..., None], -others, others), axis=-1)
    return flips, gaps.sum(axis=-1) / 2


def is_pauli(axes: Array) -> Array:
    """Tell which settings lie along X, Y or Z on every qubit."""
    return np.all(np.count_nonzero(axes, axis=2) == 1, axis=1)


def is_collective(axes: Array) -> Array:
    """Tell which settings have one direction for all qubits."""
    return np.all(np.abs(axes - axes[:, :1]) < 1e-9, axis=(1, 2))


def least_squares(system: Array, wanted: Array, sizes: Array) -> tuple[Array, Array]:
    """Solve ``system @ weights = wanted`` with the least variance, Σ weight²/size.

    Rounded directions can reach the last digits of a witness only through huge weights. So the
    weakest combinations are left out for as long as they add more noise than they remove error.

    Returns:
        The weights, and for each equation whether its own term can be measured alone.
    """
    roots = np.sqrt(sizes)
    left, values, right = np.linalg.svd(system * roots, full_matrices=False)
    rank = int(np.sum(values > 1e-11 * roots.max()))
    parts = wanted @ left[:, :rank]
    small = np.abs(parts) < 1e-3 * np.linalg.norm(wanted)
    weak = small & (values[:rank] < 1e-3 * roots.min())
    weights = roots * (np.where(weak, 0, parts / values[:rank]) @ right[:rank])
    return weights, np.sum(left[:, :rank] ** 2, axis=1) > 1 - 1e-6


def describe(setting: Array) -> str:
    """Name a setting in a few words.

    >>> describe(np.array([[0.6, 0.8, 0]] * 3))
    '(0.6, 0.8, 0) on every qubit'
    """
    if label := setting_label(np.abs(setting)):
        return label if len(label) <= 24 or len(set(label)) > 1 else f"{label[0]} on every qubit"
    vectors = ["({:z.4g}, {:z.4g}, {:z.4g})".format(*u.round(6)) for u in setting]
    return f"{vectors[0]} on every qubit" if len(set(vectors)) == 1 else " ".join(vectors)

"""The widest margin between some biseparable states and the Werner states, by scikit-learn."""

from dataclasses import dataclass

import numpy as np
from sklearn.svm import SVC

from qwitlab.model.order import Array

CLEARANCE = 1.04
"""The noisiest Werner state keeps this many times the share of the target that a known plane
needs. The classes then never overlap, which would take the solver minutes."""

_RIDGE = 1e-4
"""Added to the kernel's diagonal, to keep it positive in the solver's single precision. It turns a
hard margin into the squared hinge loss with C = 1 / (2 · ridge)."""


@dataclass(frozen=True, eq=False)
class Plane:
    """The decision function weights · features + intercept, which is ±1 on the margins.

    Attributes:
        weights: All 4ⁿ of them: zero for the identity and for features that are left out.
        intercept: The SVM's own bias.
        support: The features of the biseparable states on and near the margin, nearest first.
    """

    weights: Array
    intercept: float
    support: Array


def widest_margin(states: Array, werner: Array, codes: Array, *, precision: float) -> Plane:
    """Fit a linear SVM that is positive on ``states`` and negative on a line of Werner states.

    Args:
        states: Features, shape (states, 4ⁿ).
        werner: The features of the noisiest Werner state. Features are linear in the noise, so
            every other one lies beyond it and cannot be a support vector.
        codes: The features to use.
        precision: The solver's tolerance, as a share of the margin.
    """
    # The maximally mixed state is separable, and its presence makes the plane face the target.
    points = np.vstack([states[:, codes], np.zeros(len(codes)), werner[codes]])
    labels = np.append(np.ones(len(points) - 1), -1)
    kernel = points @ points.T
    kernel[np.diag_indices_from(kernel)] += _RIDGE
    # No multiplier can reach this C, so only the ridge softens the margin.
    machine = SVC(kernel="precomputed", C=10 / _RIDGE, tol=precision, random_state=0)
    machine.fit(kernel, labels)
    weights = np.zeros(states.shape[1])
    weights[codes] = machine.dual_coef_[0] @ points[machine.support_]
    nearest = np.argsort(states @ weights, kind="stable")[: 2 * len(machine.support_) + 100]
    return Plane(weights, float(machine.intercept_[0]), states[nearest])

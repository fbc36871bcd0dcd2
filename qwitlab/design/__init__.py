"""Derive a proven witness for a target state.

:func:`design_optimal` solves semidefinite programs, :func:`design_fidelity` writes down the
textbook witness, and :mod:`qwitlab.design.svm` holds the machine-learning pipeline.
"""

from typing import Any

from qwitlab.design.fidelity import design_fidelity
from qwitlab.design.optimal.designer import design_optimal

__all__ = ["design_fidelity", "design_optimal", "design_svm"]


def __getattr__(name: str) -> Any:
    # scikit-learn takes longer to import than most optimal designs take to solve.
    if name not in ("svm", "design_svm"):
        raise AttributeError(f"module 'qwitlab.design' has no attribute {name!r}")
    import qwitlab.design.svm as svm

    return svm if name == "svm" else svm.design_svm

"""Derive a proven witness for a target state.

:func:`design_optimal` solves semidefinite programs, :func:`design_fidelity` writes down the
textbook witness, and :mod:`qwitlab.design.svm` holds the machine-learning pipeline.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

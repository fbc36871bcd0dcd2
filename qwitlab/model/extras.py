"""TensorFlow, which is optional and slow to import, so it is loaded only where it is used."""

import os
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any, TypeAlias

from qwitlab.model.errors import QwitlabError

Tensor: TypeAlias = Any
"""A TensorFlow tensor, whose class cannot be named before the import."""


def require_tensorflow(user: str) -> None:
    """Refuse to go on without TensorFlow, without loading it. ``user`` is what needs it."""
    if find_spec("tensorflow") is None:
        raise QwitlabError(
            f"{user} needs TensorFlow, which is not installed. Install the extra: "
            'pip install ".[tensorflow]"'
        )


def load_tensorflow(user: str) -> ModuleType:
    """Import TensorFlow without its start-up notices. ``user`` is what needs it."""
    require_tensorflow(user)
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    return import_module("tensorflow")

"""Schmidt spectra of sums of product states, and classifiers made of block product states.

Both follow the paper "Entanglement and tensor networks for supervised image classification".
Each name loads on first use, and the Schmidt functions need NumPy alone.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from qwitlab.tensornet.classifiers import BlockProductClassifier as BlockProductClassifier
    from qwitlab.tensornet.classifiers import (
        NearestNeighbourClassifier as NearestNeighbourClassifier,
    )
    from qwitlab.tensornet.classifiers import SnakeClassifier as SnakeClassifier
    from qwitlab.tensornet.classifiers import load_classifier as load_classifier
    from qwitlab.tensornet.idx import load_idx as load_idx
    from qwitlab.tensornet.images import encode_images as encode_images
    from qwitlab.tensornet.schmidt import entanglement_entropy as entanglement_entropy
    from qwitlab.tensornet.schmidt import schmidt_values as schmidt_values
    from qwitlab.tensornet.terms import ghz_terms as ghz_terms
    from qwitlab.tensornet.terms import w_terms as w_terms
    from qwitlab.tensornet.weight import heaviest_cut as heaviest_cut
    from qwitlab.tensornet.weight import largest_schmidt_weight as largest_schmidt_weight
    from qwitlab.tensornet.windows import window as window

_HOMES = {
    "BlockProductClassifier": "classifiers",
    "NearestNeighbourClassifier": "classifiers",
    "SnakeClassifier": "classifiers",
    "load_classifier": "classifiers",
    "load_idx": "idx",
    "encode_images": "images",
    "window": "windows",
    "entanglement_entropy": "schmidt",
    "schmidt_values": "schmidt",
    "ghz_terms": "terms",
    "w_terms": "terms",
    "heaviest_cut": "weight",
    "largest_schmidt_weight": "weight",
}
__all__ = [*_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'qwitlab.tensornet' has no attribute {name!r}")
    return getattr(import_module(f"qwitlab.tensornet.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

"""Schmidt spectra of sums of product states, and classifiers made of block product states.

Both follow the paper "Entanglement and tensor networks for supervised image classification".
Each name loads on first use, and the Schmidt functions need NumPy alone.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

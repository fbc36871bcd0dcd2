from . import svm as svm
from .fidelity import design_fidelity as design_fidelity
from .optimal.designer import design_optimal as design_optimal
from .svm.pipeline import design_svm as design_svm

"""Witnesses from a linear SVM, after Rosebush, Greenwood, Kirby and Qian (arXiv:2311.18162).

:func:`design_svm` runs the whole pipeline, and each stage is a function of its own. TensorFlow
loads only when :func:`optimise_mixed_state` runs.
"""

from qwitlab.design.svm.classifier import Classifier, cut_off, train_svm
from qwitlab.design.svm.data import TrainingData, training_data
from qwitlab.design.svm.elimination import eliminate_features
from qwitlab.design.svm.features import bloch_features
from qwitlab.design.svm.optimiser import Descent, arrangements, optimise_mixed_state
from qwitlab.design.svm.options import MAX_OPTIMISER_QUBITS, MAX_SVM_QUBITS
from qwitlab.design.svm.pipeline import SvmDesign, design_svm
from qwitlab.design.svm.proof import certify_classifier
from qwitlab.design.svm.retraining import retrain_svm
from qwitlab.design.svm.verification import Verification, verify_numerically

__all__ = [
    "MAX_OPTIMISER_QUBITS",
    "MAX_SVM_QUBITS",
    "Classifier",
    "Descent",
    "SvmDesign",
    "TrainingData",
    "Verification",
    "arrangements",
    "bloch_features",
    "certify_classifier",
    "cut_off",
    "design_svm",
    "eliminate_features",
    "optimise_mixed_state",
    "retrain_svm",
    "train_svm",
    "training_data",
    "verify_numerically",
]

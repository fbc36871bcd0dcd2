"""Choose the space and the program that a goal and a budget call for, and solve it."""

import numpy as np

from qwitlab.design.optimal.directions import best_settings, pauli_settings
from qwitlab.design.optimal.programs import Program
from qwitlab.design.optimal.space import Space
from qwitlab.design.optimal.terms import Choice, TermProgram, choose_terms
from qwitlab.model.errors import InputError
from qwitlab.model.limits import require_at_most
from qwitlab.model.order import Array, label_to_setting, setting_label
from qwitlab.model.scheme import Scheme
from qwitlab.model.witness import Draft
from qwitlab.schemes.cover import fewest_settings
from qwitlab.schemes.express_axes import is_collective, is_pauli
from qwitlab.schemes.terms import decode, encode, measured_terms

MAX_GENERAL_QUBITS = 5
MAX_DESIGNED_SETTINGS = 32
MAX_DESIGNED_SCORES = 2**13
"""Measured settings times outcomes, where each outcome's score is solved for."""

LEAST_MARGIN = 1e-5
"""Less than this is within the solver's accuracy, and detects nothing."""
_LEAST_SHARE = 0.005
"""A setting that earns less of the shots than this is not worth a circuit."""


def optimal_draft(
    ideal: Array,
    predicted: Array | None,
    *,
    terms: int | None,
    settings: int | None,
    rng: np.random.Generator,
) -> Draft | None:
    """Solve for a witness, not yet proven. Return None if there is nothing to measure.

    Args:
        ideal: The target's Pauli vector.
        predicted: The Pauli vector of the state that will be made, to minimise shots for it. None
            to maximise the ideal target's tolerance.
        terms: The most Pauli terms, identity included.
        settings: The most settings.
        rng: For the search's random starts.
    """
    n = (len(ideal).bit_length() - 1) // 2
    symmetric = _checked_symmetry(ideal, n)
    if settings is not None:
        require_at_most(
            settings, MAX_DESIGNED_SETTINGS, "settings to design", "Leave --settings out."
        )
    if terms is None and (settings is not None or predicted is not None):
        space = Space(n, symmetric=symmetric)
        state = (ideal if predicted is None else predicted) @ space.classes
        program = Program(space, state, fewest_shots=predicted is not None)
        count = settings or (n + 2 if symmetric else 2 * n + 1)
        return _scheme_draft(program, best_settings(program, count, rng))

    if terms is not None and (settings is not None or predicted is not None):
        require_at_most(n, MAX_GENERAL_QUBITS, "qubits for --terms together with another goal")
    offered = [] if settings is None else pauli_settings(ideal, n, settings)
    coefficients = _pauli_sum(ideal, n, symmetric, terms, offered)
    draft = _terms_draft(coefficients, n, offered)
    if draft is None or predicted is None:
        return draft
    cover = offered or fewest_settings([label for label, _ in draft.terms]).settings
    program = Program(Space(n, symmetric=False), predicted, True, coefficients != 0)
    return _scheme_draft(program, np.array([label_to_setting(label) for label in cover]))


def measured_draft(
    ideal: Array, predicted: Array | None, axes: Array, sizes: Array, *, terms: int | None
) -> Draft | None:
    """Solve as :func:`optimal_draft` does, within settings that are already measured.

    Args:
        ideal: The target's Pauli vector.
        predicted: The Pauli vector of the state that was made, or None.
        axes: The distinct settings.
        sizes: Their shots, whose shares the evidence is then maximised for.
        terms: The most Pauli terms, identity included.
    """
    n, allowed = axes.shape[1], None
    symmetric, along_paulis = _checked_symmetry(ideal, n), bool(is_pauli(axes).all())
    if terms is not None and not along_paulis:
        raise InputError("--terms needs counts along X, Y and Z only, and these are not. Drop it.")
    if along_paulis and (predicted is None or terms is not None):
        offered = [setting_label(axis) or "" for axis in axes]
        coefficients = _pauli_sum(ideal, n, symmetric, terms, offered)
        draft = _terms_draft(coefficients, n, offered)
        if draft is None or predicted is None:
            return draft
        allowed = coefficients != 0
        require_at_most(n, MAX_GENERAL_QUBITS, "qubits for --terms together with another goal")
    collective = is_collective(axes)
    if not collective.all():
        what = "qubits to design for in settings that differ between qubits"
        require_at_most(n, MAX_GENERAL_QUBITS, what)
    space = Space(n, symmetric=symmetric and allowed is None and bool(collective.all()))
    require_at_most(len(axes), MAX_DESIGNED_SCORES >> n, f"settings of {n} qubits to design for")
    state = (ideal if predicted is None else predicted) @ space.classes
    shares = None if predicted is None else sizes / sizes.sum()
    program = Program(space, state, predicted is not None, allowed, shares)
    return _scheme_draft(program, axes, measured=True)


def _checked_symmetry(state: Array, n: int) -> bool:
    """Tell whether a target is symmetric, and refuse one that is too large not to be."""
    if not (symmetric := _is_symmetric(state, n)):
        require_at_most(n, MAX_GENERAL_QUBITS, "qubits in a target without permutation symmetry")
    return symmetric


def _is_symmetric(vector: Array, n: int) -> bool:
    tensor = vector.reshape([4] * n)
    # Loose enough for a circuit file with rounded angles; the proof does not rely on it.
    return all(np.allclose(tensor, tensor.swapaxes(0, axis), atol=1e-4) for axis in range(1, n))


def _terms_draft(coefficients: Array, n: int, offered: list[str]) -> Draft | None:
    codes = np.flatnonzero(coefficients)
    if len(codes) == 1:
        return None
    used = [s for s in offered if np.isin(measured_terms(encode([s]), n), codes[1:]).any()]
    terms = zip(decode(codes, n), coefficients[codes], strict=True)
    return Draft(terms=tuple(terms), pauli_settings=tuple(used))


def _pauli_sum(
    ideal: Array, n: int, symmetric: bool, terms: int | None, offered: list[str]
) -> Array:
    """Return the 4ⁿ coefficients of the most tolerant witness within the budgets."""
    odd = np.array([label.count("Y") % 2 == 1 for label in decode(np.arange(4**n), n)])
    real = np.allclose(ideal[odd], 0, atol=1e-9)
    measurable = np.ones(4**n)
    if offered:
        seen = measured_terms(encode(offered), n)
        measurable = np.isin(np.arange(4**n), seen).astype(float)

    # A budget of terms may be best spent on whole symmetric classes, or best spent unevenly.
    symmetries = [True] * (symmetric and (n > MAX_GENERAL_QUBITS or _is_symmetric(measurable, n)))
    symmetries += [False] * (not symmetries or (terms is not None and n <= MAX_GENERAL_QUBITS))
    found: list[tuple[Choice, Space]] = []
    for space in (Space(n, symmetric=use, real=real) for use in symmetries):
        program = TermProgram(space, ideal @ space.classes)
        allowed = (1 - measurable) @ space.classes == 0
        found.append(
            (choose_terms(program, allowed, terms) if terms else program.sparsest(allowed), space)
        )
    choice, space = min(found, key=lambda pair: round(pair[0].value, 4))
    return space.classes @ choice.coordinates


def _scheme_draft(program: Program, settings: Array, *, measured: bool = False) -> Draft | None:
    """Solve accurately. Settings of little use are left out, unless they are already measured."""
    space = program.space
    accuracy = 1e-6 if space.symmetric else 1e-5 if space.num_qubits < 5 else 1e-4
    # Opposite directions are one setting with its outcomes renamed.
    overlap = np.abs(np.einsum("sqa,tqa->stq", settings, settings)).min(axis=2)
    if not measured:
        settings = settings[~np.tril(overlap > 1 - 1e-6, -1).any(axis=1)]
    solution = program.solve(settings, accuracy)
    if solution.loss > -LEAST_MARGIN:
        return None
    spread = np.ptp(solution.scores, axis=1)
    shares = spread / spread.sum() if solution.shares is None else solution.shares
    useful = shares >= min(_LEAST_SHARE, shares.max())
    if 0 < useful.sum() < len(settings) and not measured:
        solution = program.solve(settings[useful], accuracy)
    scores = solution.scores
    if program.allowed is not None:
        # Remove the traces of other terms that the solver's tolerance leaves.
        others = np.concatenate([space.projectors(s) for s in solution.settings])[
            :, ~program.allowed
        ]
        flat = scores.ravel()
        scores = (flat - others @ np.linalg.lstsq(others, flat)[0]).reshape(scores.shape)
    wrapped = tuple(map(space.score, scores))
    planned = None if solution.shares is None else np.maximum(solution.shares, 1e-6)
    return Draft(scheme=Scheme(solution.settings, wrapped, solution.offset, planned))

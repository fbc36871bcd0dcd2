"""Express a witness in whatever was measured.

Only the settings and their numbers of shots enter here, so no weight can depend on an outcome.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import comb

import numpy as np

from qwitlab.model.errors import InputError
from qwitlab.model.limits import MAX_DICKE_QUBITS, MAX_SETTINGS, require_at_most
from qwitlab.model.order import Array
from qwitlab.model.scheme import OnesScore, Scheme
from qwitlab.model.witness import Witness
from qwitlab.schemes.collective import fit_collective, krawtchouk
from qwitlab.schemes.cover import fewest_settings
from qwitlab.schemes.express.parity import ParityWitness
from qwitlab.schemes.express.terms import fit_terms
from qwitlab.schemes.express_axes import (
    Fit,
    compare,
    describe,
    is_collective,
    is_pauli,
    merge_axes,
)
from qwitlab.schemes.pauli import scheme_of, scheme_operator
from qwitlab.schemes.rows import MIN_SHOTS_PER_SETTING
from qwitlab.schemes.terms import encode, measured_terms

_EXACT = 1e-8
_ROUNDED = 5e-3
"""The residual, as a share of the witness's size, that rounded directions may leave."""
_NEAR = 1e-3
"""The distance per qubit within which a setting counts as one of the witness's own."""
_MOST_NAMED = 30


@dataclass(frozen=True, eq=False)
class Expression:
    """A witness as scores on a user's circuits.

    Attributes:
        scheme: The settings that bear on the witness, with equal and opposite ones merged.
        sizes: Each one's shots.
        setting: For each circuit, its setting in the scheme, or −1 if it is not used.
        flips: For each circuit, the qubits that were read opposite to that setting.
        residual: On every state, the scheme's mean is within this of ⟨W⟩.
        num_measured: How many distinct settings have shots, used or not.
        num_starved: How many of those have too few to use.
    """

    scheme: Scheme
    sizes: Array
    setting: Array
    flips: Array
    residual: float
    num_measured: int
    num_starved: int


def express(witness: Witness, settings: Array, sizes: Array) -> Expression:
    """Return scores for these circuits whose means add up to ⟨W⟩.

    Args:
        witness: What to estimate.
        settings: Each circuit's directions, shape (circuits, qubits, 3).
        sizes: Each circuit's shots.

    Raises:
        InputError: If the settings do not determine ⟨W⟩. It names the missing ones.
    """
    axes, totals, axis = merge_axes(settings, sizes)
    require_at_most(len(axes), MAX_SETTINGS, "distinct settings")
    usable = np.flatnonzero(totals >= MIN_SHOTS_PER_SETTING)
    starved = int(np.count_nonzero(totals)) - len(usable)
    axes, own = axes[usable], scheme_of(witness)
    allowance = own.scale * (_EXACT if is_pauli(axes).all() else _ROUNDED)
    for fit in _fits(witness, axes, totals[usable]) if len(usable) else ():
        scheme, used, residual = _without_idle_settings(fit)
        position = np.full(len(totals), -1)
        position[usable[used]] = np.arange(len(used))
        setting = position[axis]
        flips, distances = compare(settings, scheme.settings[setting])
        worst = np.zeros(len(used))
        np.maximum.at(worst, setting[setting >= 0], distances[setting >= 0])
        charge = float(worst @ (scheme.highs - scheme.lows))
        if residual <= allowance and charge <= _ROUNDED * own.scale:
            measured = len(usable) + starved
            sizes = totals[usable[used]]
            return Expression(scheme, sizes, setting, flips, residual + charge, measured, starved)
    few = f" {starved:,} settings were left out for having only one shot." * bool(starved)
    raise InputError(
        f"the measured settings do not determine {witness.name}, and an unmeasured term is never "
        f"taken as 0.{few} {missing_settings(witness, axes)}"
    )


def missing_settings(witness: Witness, axes: Array) -> str:
    """Say what would have to be measured besides these axes."""
    own, sentences = scheme_of(witness), []
    absent = [describe(setting) for setting in own.settings[_match(own, axes) < 0]]
    parity = ParityWitness.of(witness.scheme)
    if parity:
        scan = replace(parity, population=None).fit(axes, np.ones(len(axes)))
        if scan and scan.residual <= _ROUNDED * own.scale:
            absent = [describe(np.eye(3)[[2] * witness.num_qubits])]
        elif reason := parity.aliasing(axes):
            return reason
    if witness.operator is not None and len(axes):
        _, terms = fit_terms(witness.operator, axes, np.ones(len(axes)))
        labels = _cover(terms, witness.pauli_settings)
        if labels and (not witness.scheme or (is_pauli(axes).all() and labels != absent)):
            sentences.append(f"Missing settings: {_listed(labels)}.")
            absent = absent if witness.scheme else []
    if absent:
        start = "Or measure the rest of its own" if sentences else "Missing"
        sentences.append(f"{start} settings: {_listed(absent, 8)}.")
    return " ".join(
        [
            *(sentences or ["Give the directions with more digits."]),
            "`qwitlab export` writes its circuits, and `qwitlab design --for-counts` looks for a "
            "witness in the settings that you have.",
        ]
    )


def _fits(witness: Witness, axes: Array, sizes: Array) -> Iterator[Fit]:
    """Yield the ways to express the witness, the best first."""
    own, match = witness.scheme, _match(witness.scheme, axes) if witness.scheme else np.array([-1])
    has_own = match.min() >= 0 and len(set(match)) == len(match)
    if own and has_own and len(match) == len(axes):
        yield Fit(own, match, 0.0)
    if witness.operator is not None:
        # A scheme's bounds are for all that it measures, down to the smallest term.
        exact = scheme_operator(own, cutoff=0) if own else witness.operator
        yield fit_terms(exact, axes, sizes)[0]
    elif parity := ParityWitness.of(own):
        yield from filter(None, [parity.fit(axes, sizes)])
    if own and witness.operator is None and own.num_qubits <= MAX_DICKE_QUBITS:
        yield from filter(None, [_fit_symmetric(own, axes)])
    if own and has_own:
        yield Fit(own, match, 0.0)


def _match(scheme: Scheme, axes: Array) -> Array:
    """Return the measured axis of each of a scheme's settings, or −1."""
    match = np.full(len(scheme.scores), -1)
    for index, setting in enumerate(scheme.settings if len(axes) else ()):
        distances = compare(axes, setting)[1]
        if distances.min() <= _NEAR * scheme.num_qubits:
            match[index] = distances.argmin()
    return match


def _fit_symmetric(own: Scheme, axes: Array) -> Fit | None:
    """Express a symmetric scheme that is too large to expand in other collective settings."""
    n, used = own.num_qubits, np.flatnonzero(is_collective(axes))
    by_ones = all(isinstance(score, OnesScore) for score in own.scores)
    if not (len(used) and by_ones and is_collective(own.settings).all()):
        return None
    # Each score, as a sum over the orders k of a weight times all the parities of k qubits.
    orders = [[krawtchouk(n, k, ones) / comb(n, k) for ones in range(n + 1)] for k in range(n + 1)]
    weights = np.array(orders) @ np.array([s.uniform() * s.values for s in own.scores]).T

    def coefficient(*powers: int) -> float:
        products = np.prod(own.settings[:, 0] ** np.array(powers), axis=1)
        return float(weights[sum(powers)] @ products) + own.offset * (not any(powers))

    scheme, error = fit_collective(coefficient, n, axes[used, 0])
    return Fit(scheme, used, error)


def _without_idle_settings(fit: Fit) -> tuple[Scheme, Array, float]:
    """Leave out the settings that score nothing, since their shots would only dilute the test."""
    scheme = fit.scheme
    reach = np.maximum(np.abs(scheme.lows), np.abs(scheme.highs))
    kept = np.flatnonzero(reach >= 1e-11 * reach.max())
    smaller = Scheme(
        scheme.settings[kept],
        tuple(scheme.scores[index] for index in kept),
        scheme.offset,
        None if scheme.shares is None else scheme.shares[kept],
    )
    return smaller, fit.used[kept], fit.residual + float(np.delete(reach, kept).sum())


def _cover(terms: list[str], preferred: Sequence[str]) -> list[str]:
    """Return settings that measure the terms: the witness's own, if it has Pauli settings."""
    if not terms or not preferred:
        return list(fewest_settings(terms).settings) if terms else []
    measured, left, chosen = measured_terms(encode(preferred), len(terms[0])), encode(terms), []
    while (gains := np.isin(measured, left).sum(axis=1)).any():
        chosen.append(preferred[gains.argmax()])
        left = np.setdiff1d(left, measured[gains.argmax()])
    return sorted(chosen)


def _listed(names: Sequence[str], most: int = _MOST_NAMED) -> str:
    more = f", and {len(names) - most:,} more" * (len(names) > most)
    return ", ".join(names[:most]) + more

"""The most tolerant Pauli sum: with all terms, or within a budget of them."""

from dataclasses import dataclass

import numpy as np
import scs
from scipy import sparse

from qwitlab.bounds.conic import solve
from qwitlab.design.optimal.space import Space
from qwitlab.model.order import Array
from qwitlab.model.progress import track

_NEGLIGIBLE = 1e-5
_SEARCH_ACCURACY = 3e-4


@dataclass(frozen=True, eq=False)
class Choice:
    """The best witness on some coordinates.

    Attributes:
        allowed: Those coordinates.
        value: ⟨W⟩ on the target, when it is 1 on white noise.
        coordinates: The witness.
        pull: How fast ⟨W⟩ would fall if each excluded coordinate were let in.
    """

    allowed: Array
    value: float
    coordinates: Array
    pull: Array


class TermProgram:
    """Minimise ⟨W⟩ over valid witnesses, re-solving quickly as terms come and go.

    Each coordinate is boxed by ±t, and t by a limit that is 0 for an excluded term. No term of a
    valid witness can outweigh the identity, so the limit never binds on the others.
    """

    def __init__(self, space: Space, state: Array) -> None:
        self.space, self._state = space, state
        m, width = space.dimension, space.constraints.shape[1]
        pick, box = sparse.eye_array(m, width, format="csr"), sparse.eye_array(m)
        blocks = [
            [pick[[0]], None],
            [None, box],
            [pick, -box],
            [-pick, -box],
            [-space.constraints, None],
        ]
        matrix = sparse.block_array(blocks, format="csc")
        self._limits, self._cost = np.eye(1, matrix.shape[0]).ravel(), np.zeros(width + m)
        self._cost[:m] = state
        self._solver = scs.SCS(
            {"A": matrix, "b": self._limits, "c": self._cost},
            {"z": 1, "l": 3 * m, **space.cones},
            verbose=False,
        )

    def solve(self, allowed: Array, accuracy: float, charge: Array | float = 0.0) -> Choice:
        """Return the best witness on these coordinates, each charged ``charge`` times its size."""
        m = self.space.dimension
        self._limits[1 : 1 + m] = 1.5 * np.sqrt(self.space.sizes) * allowed
        self._cost[-m:] = charge
        settings = {"eps_abs": accuracy, "eps_rel": accuracy, "max_iters": int(20 / accuracy**0.45)}
        self._solver.update(b=self._limits, c=self._cost, **settings)
        solution = solve(self._solver)
        coordinates = solution["x"][:m] * allowed
        upper, lower = solution["y"][1 + m : 1 + 3 * m].reshape(2, m)
        return Choice(allowed, float(self._state @ coordinates), coordinates, np.abs(upper - lower))

    def sparsest(self, allowed: Array) -> Choice:
        """Return the optimum. Where many witnesses reach it, prefer one with few terms."""
        best = self.finish(allowed)
        charged = self.solve(best.allowed, 1e-5, 1e-3 * np.sqrt(self.space.sizes))
        fewer = best.allowed & (np.abs(charged.coordinates) > 10 * _NEGLIGIBLE)
        if np.array_equal(fewer, best.allowed):
            return best
        short = self.finish(fewer)
        return short if short.value < best.value + 1e-5 else best

    def finish(self, allowed: Array) -> Choice:
        """Solve accurately, and leave out the terms that come to nothing."""
        choice = self.solve(
            allowed, 1e-6 if self.space.symmetric or self.space.num_qubits < 5 else 3e-5
        )
        kept = np.abs(choice.coordinates) > _NEGLIGIBLE
        return Choice(kept, choice.value, choice.coordinates * kept, choice.pull)


def choose_terms(program: TermProgram, allowed: Array, budget: int) -> Choice:
    """Search for the best coordinates that hold at most ``budget`` terms, identity included.

    The smallest terms go first, under a charge that pushes small terms further towards zero.
    Then terms are swapped in and out for as long as that helps.
    """
    space = program.space
    sizes, effort = space.sizes, 40 if space.symmetric or space.num_qubits < 5 else 8

    def size_per_term(choice: Choice) -> Array:
        weight = np.where(choice.allowed, np.abs(choice.coordinates) / np.sqrt(sizes), np.inf)
        weight[0] = np.inf
        return weight

    def thin(choice: Choice, goal: int) -> Array:
        order = np.argsort(size_per_term(choice), kind="stable")
        excess = sizes[choice.allowed].sum() - goal
        removed = np.searchsorted(np.cumsum(sizes[order]), excess) + 1 if excess > 0 else 0
        return choice.allowed & ~np.isin(np.arange(len(sizes)), order[:removed])

    choice = program.solve(allowed, _SEARCH_ACCURACY)
    used = int(sizes[np.abs(choice.coordinates) > 10 * _SEARCH_ACCURACY].sum())
    goals = np.unique(np.geomspace(max(used, budget), budget, effort).astype(int).clip(budget))
    for goal in track(goals[::-1], "Removing terms"):
        charge = 2e-4 * np.sqrt(sizes) / (size_per_term(choice) + 0.01)
        choice = program.solve(thin(choice, goal), _SEARCH_ACCURACY, charge)

    best = program.solve(choice.allowed, _SEARCH_ACCURACY)
    tried = np.zeros(len(sizes), dtype=bool)
    for _ in track(range(effort), "Swapping terms"):
        candidates = allowed & ~best.allowed & ~tried
        if not candidates.any():
            break
        # Terms often help only in pairs, as XX and YY do, so two come in at a time.
        newcomers = np.argsort(-(best.pull + 1e-12) * candidates, kind="stable")[:2]
        tried[newcomers] = True
        wider = best.allowed | (candidates & np.isin(np.arange(len(sizes)), newcomers))
        choice = program.solve(wider, _SEARCH_ACCURACY)
        while (count := sizes[choice.allowed].sum()) > budget:
            choice = program.solve(thin(choice, count - 1), _SEARCH_ACCURACY)
        if choice.value < best.value - 3 * _SEARCH_ACCURACY:
            best, tried[:] = choice, False
    return program.finish(best.allowed)

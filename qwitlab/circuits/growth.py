"""Build a large GHZ, W or cluster state on the device's own couplers, with no swaps."""

from itertools import combinations

import rustworkx as rx
from qiskit import QuantumCircuit
from qiskit.transpiler import Target

from qwitlab.circuits import preparation
from qwitlab.circuits.preparation import Tree
from qwitlab.circuits.trees import Costs, best_line, best_trees
from qwitlab.model.errors import InputError

_EXACT_LAYOUT_QUBITS = 6
"""Up to this size the best line is found exactly, and a tree would gain nothing."""
_SEEN = 0.6
"""About the share of the gate errors on its loop that a parity check sees."""


def grow(
    circuit: QuantumCircuit, target: Target, checks: int = 0
) -> tuple[QuantumCircuit, list[int]] | None:
    """Rebuild a named state's circuit to suit a device.

    Args:
        circuit: From :mod:`~qwitlab.circuits.preparation`, which notes the family in its metadata.
        target: The whole device.
        checks: The most parity checks to add to a GHZ state, each on a further wire.

    Returns:
        The circuit and each wire's physical qubit, or None if the general layout must do.
    """
    family, n = circuit.metadata.get("family"), circuit.num_qubits
    if checks and family != "ghz":
        raise InputError("parity checks are for the named GHZ states. Leave --checks out.")
    if not checks and (not family or n <= _EXACT_LAYOUT_QUBITS):
        return None
    costs = Costs.of(target)
    if family == "cluster":
        line = best_line(costs, n)
        return None if line is None else (circuit, line)
    trees = best_trees(costs, n)
    if not trees:
        return None
    if checks:
        return _checked_ghz(trees, costs, checks)
    build = preparation.ghz_on_tree if family == "ghz" else preparation.w_on_tree
    return build(_renumbered(trees[0][1])), list(trees[0][1])


def _renumbered(tree: Tree) -> Tree:
    wire = {qubit: index for index, qubit in enumerate(tree)}
    return {wire[qubit]: [wire[child] for child in children] for qubit, children in tree.items()}


def _checked_ghz(
    trees: list[tuple[float, Tree]], costs: Costs, most: int
) -> tuple[QuantumCircuit, list[int]]:
    """Take the best tree that has a spare qubit to close a loop, counting what checks gain."""
    options = ((cost, tree, _loops(tree, costs)[:most]) for cost, tree in trees)
    _, tree, loops = min(options, key=lambda o: (not o[2], o[0] - sum(gain for gain, *_ in o[2])))
    layout = [*tree, *(spare for _, spare, _ in loops)]
    circuit = QuantumCircuit(len(layout)).compose(preparation.ghz_on_tree(_renumbered(tree)))
    for _, spare, pair in loops:
        circuit.cx([layout.index(qubit) for qubit in pair], layout.index(spare))
    return circuit, layout


def _loops(tree: Tree, costs: Costs) -> list[tuple[float, int, tuple[int, int]]]:
    """List the gain, spare qubit and pair of each check that removes more errors than it adds."""
    graph, found = rx.PyGraph(), []
    graph.extend_from_weighted_edge_list(
        [(qubit, child, costs.couplers[qubit][child]) for qubit in tree for child in tree[qubit]]
    )
    for spare in sorted(costs.couplers.keys() - tree.keys()):
        own, gains = costs.couplers[spare], {}
        for a, b in combinations(sorted(own.keys() & tree.keys()), 2):
            loop = rx.dijkstra_shortest_path_lengths(graph, a, float, goal=b)[b]
            gains[a, b] = _SEEN * loop - (1 - _SEEN) * (own[a] + own[b])
        if gains and gains[pair := max(gains, key=gains.__getitem__)] >= 0:
            found.append((gains[pair], spare, pair))
    return sorted(found, reverse=True)

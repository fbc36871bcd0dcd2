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
_CHECKED_TREES = 200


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
    if checks:
        return _checked_ghz(trees, costs, checks)
    if not trees:
        return None
    build = preparation.ghz_on_tree if family == "ghz" else preparation.w_on_tree
    return build(_renumbered(trees[0])), list(trees[0])


def _renumbered(tree: Tree) -> Tree:
    wire = {qubit: index for index, qubit in enumerate(tree)}
    return {wire[qubit]: [wire[child] for child in children] for qubit, children in tree.items()}


def _checked_ghz(trees: list[Tree], costs: Costs, most: int) -> tuple[QuantumCircuit, list[int]]:
    """Take the best tree of those with the most spare qubits that close a loop."""
    options = ((tree, _loops(tree, costs)[:most]) for tree in trees[:_CHECKED_TREES])
    tree, loops = max(options, key=lambda option: len(option[1]), default=({}, []))
    if not loops:
        raise InputError(
            "found no spare qubit that touches two qubits of this GHZ state, as a parity check "
            "needs. Use a larger state or a device with loops, or leave --checks out."
        )
    layout = [*tree, *(spare for spare, _ in loops)]
    circuit = QuantumCircuit(len(layout)).compose(preparation.ghz_on_tree(_renumbered(tree)))
    for spare, pair in loops:
        circuit.cx([layout.index(qubit) for qubit in pair], layout.index(spare))
    return circuit, layout


def _loops(tree: Tree, costs: Costs) -> list[tuple[int, tuple[int, int]]]:
    """List spare qubits with two neighbours in the tree. The longest loop sees the most errors."""
    graph = rx.PyGraph()
    graph.extend_from_edge_list([(qubit, child) for qubit in tree for child in tree[qubit]])
    distance, found = rx.distance_matrix(graph), []
    for spare in sorted(costs.couplers.keys() - tree.keys()):
        if pairs := list(combinations(sorted(costs.couplers[spare].keys() & tree.keys()), 2)):
            found.append((spare, max(pairs, key=distance.__getitem__)))
    return sorted(found, key=lambda loop: (-distance[loop[1]], costs.qubits[loop[0]]))

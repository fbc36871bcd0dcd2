"""Design witnesses, and set their tolerance, shots and time beside plain alternatives."""

import json
import time
from itertools import combinations

import cvxpy as cp
import numpy as np
from qiskit.quantum_info import Statevector, random_statevector
from timing import run_qwitlab

import qwitlab
from qwitlab.design import design_optimal

FIVE_SIGMA = 2.9e-7


def unreduced(vector: np.ndarray, n: int) -> float:
    """Solve for the most tolerant witness with no symmetry, as one would first write it."""
    witness = cp.Variable((2**n, 2**n), hermitian=True)
    constraints = [cp.trace(witness) == 2**n]
    for cut in (c for k in range(1, n) for c in combinations(range(n - 1), k)):
        transposed = cp.Variable(witness.shape, hermitian=True)
        constraints.append(transposed >> 0)
        for axis in cut:
            transposed = cp.partial_transpose(transposed, [2] * n, axis)
        constraints.append(witness - transposed >> 0)
    objective = cp.Minimize(cp.real(cp.trace(np.outer(vector, vector.conj()) @ witness)))
    value = cp.Problem(objective, constraints).solve(cp.SCS)
    return value / (value - 1)


def against_cvxpy() -> None:
    targets = {"w5": Statevector(qwitlab.load_state("w5").circuit)}
    targets["a random 4-qubit state"] = random_statevector(16, seed=11)
    for name, vector in targets.items():
        start = time.perf_counter()
        witness = design_optimal(vector)
        middle = time.perf_counter()
        theirs = unreduced(vector.data, vector.num_qubits)
        seconds, ours = time.perf_counter() - middle, qwitlab.audit(witness).noise_tolerance.proven
        print(f"{name}: {ours:.4f} proven in {middle - start:.2f} s")
        print(f"  unreduced CVXPY: {theirs:.4f}, unproven, in {seconds:.1f} s", flush=True)


def budgets() -> None:
    for options in (
        "w4 --terms 28",
        "w4 --settings 4",
        "w4 --settings 5",
        "w5 --settings 5",
        "w6 --settings 5",
        "w6",
        "dicke6_3",
    ):
        output = run_qwitlab(f"design --target {options} --out w.json --json")[2]
        print(f"  proven tolerance {json.loads(output)['noise_tolerance']['proven']:.4f}")


def median_shots(witness: qwitlab.Witness) -> int:
    """Raise the shots in steps of 5% until half of 201 runs reach five sigma."""
    options = {"backend": "aer_ideal", "white_noise": 0.1, "alpha": FIVE_SIGMA}
    shots = int(0.9 * qwitlab.plan(witness, power=0.5, **options).shots)
    while True:
        runs = (
            qwitlab.measure(witness, shots=shots, seed=k, save=False, **options) for k in range(201)
        )
        if np.median([run.p_value for run in runs]) <= FIVE_SIGMA:
            return shots
        shots = int(1.05 * shots)


def shots() -> None:
    for state, published in (("w4", "w4_28"), ("w5", "w5_180")):
        witnesses = [design_optimal(state, white_noise=0.1)]
        witnesses += map(qwitlab.load_witness, (state, f"{state}_fidelity", published))
        for witness in witnesses:
            print(f"{witness.name}: {median_shots(witness):,} shots", flush=True)


if __name__ == "__main__":
    against_cvxpy()
    budgets()
    shots()

"""Design witnesses, and set their tolerance, shots and time beside plain alternatives.

Times are CPU seconds. Name parts to run only those: cvxpy, commands, shots, devices.
"""

import json
import os
import sys
import time
from itertools import combinations, product

import cvxpy as cp
import numpy as np
from qiskit.quantum_info import Statevector, random_statevector
from timing import run_process

import qwitlab
from qwitlab.design import design_optimal

FIVE_SIGMA = 2.9e-7
RANDOM_SEEDS = (101, 102, 103)
DESIGNS = [
    *("w3", "w4", "w5", "w6", "dicke4_2", "dicke6_3", "ghz3", "ghz4", "cluster4"),
    *("w4 --terms 28", "w4 --settings 4"),
    *(f"w{n} --settings 5" for n in (4, 5, 6)),
    *(f"{state} --settings 7" for state in ("dicke8_4", "w8", "w10", "w12", "w16", "w20")),
    *("w4 --method svm", "w5 --method svm", "w5 --method svm --single-pass"),
]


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
    for n, seed in product((3, 4, 5), RANDOM_SEEDS):
        targets[f"random, {n} qubits, seed {seed}"] = random_statevector(2**n, seed=seed)
    # Neither side is charged for its imports.
    design_optimal(first := random_statevector(8, seed=0))
    unreduced(first.data, 3)
    for name, vector in targets.items():
        start = time.process_time()
        witness = design_optimal(vector)
        middle = time.process_time()
        theirs = unreduced(vector.data, vector.num_qubits)
        seconds, ours = time.process_time() - middle, qwitlab.audit(witness).noise_tolerance.proven
        print(
            f"{name}: {ours:.4f} proven in {middle - start:.2f} s; unreduced CVXPY: {theirs:.4f}, "
            f"unproven, in {seconds:.2f} s ({seconds / (middle - start):.1f} times as long)",
            flush=True,
        )


def commands() -> None:
    """Time whole commands, with their start, proof, audit and shot plan."""
    for options in DESIGNS:
        before, command = os.times(), f"-m qwitlab design --target {options} --out w.json --json"
        _, peak, output = run_process(command.split())
        seconds, design = sum(os.times()[2:4]) - sum(before[2:4]), json.loads(output)
        print(
            f"{options}: {design['noise_tolerance']['proven']:.4f} proven, "
            f"{design['num_settings']} settings, {design['predicted_shots']:,} shots without "
            f"noise, {seconds:.1f} s, {peak:.0f} MB",
            flush=True,
        )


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


def devices() -> None:
    """Try the large bundled witnesses, and the fidelity witnesses, under a device's noise."""
    for name in ("dicke8_4", "w8", "w10", "w12", "w16", "w20"):
        start = time.process_time()
        witness = qwitlab.load_witness(name)
        seconds, tolerance = time.process_time() - start, qwitlab.audit(witness).noise_tolerance
        print(f"{name}: {tolerance.proven:.4f} proven, re-checked in {seconds:.2f} s")
        if witness.num_qubits <= 10:
            ours, fidelity = (qwitlab.plan(w, "fake_boston") for w in (name, f"{name}_fidelity"))
            print(f"  planned on fake_boston: {ours.shots} shots; by fidelity, {fidelity.shots}")
        run = qwitlab.measure(witness, "fake_boston", shots=20_000, seed=1, save=False)
        print(
            f"  20,000 shots: {run.value:.2f} ± {run.std_error:.2f}, p = {run.p_value:.1g}",
            flush=True,
        )


if __name__ == "__main__":
    parts = {"cvxpy": against_cvxpy, "commands": commands, "shots": shots, "devices": devices}
    for part in sys.argv[1:] or parts:
        parts[part]()

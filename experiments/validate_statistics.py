"""Count false verdicts and missed intervals on biseparable states that sit exactly on the bound.

Usage: python experiments/validate_statistics.py [WITNESS ...]
"""

import sys
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from qiskit import QuantumCircuit
from qiskit.quantum_info import Statevector

import qwitlab

REPEATS = 2000
DECAY = 0.03


def check(name: str, shots: int, decay: float) -> str:
    report = qwitlab.audit(name)
    witness, worst = report.witness, report.bounds.biseparable.state
    circuit = QuantumCircuit(witness.num_qubits)
    for part, factor in zip(worst.parts, worst.factors, strict=True):
        circuit.prepare_state(factor, list(part), normalize=True)
    state, vector = qwitlab.load_state(circuit), Statevector(circuit)
    # Symmetrised, one-sided readout error shrinks each factor of a Pauli term by 1 − decay.
    truth = sum(
        (1 - decay) ** np.sum(pauli.x | pauli.z) * (coefficient * vector.expectation_value(pauli))
        for pauli, coefficient in zip(witness.operator.paulis, witness.operator.coeffs, strict=True)
    ).real
    with tempfile.TemporaryDirectory() as folder:
        profile = Path(folder, "decay.toml")
        profile.write_text(f'coupling = "all"\n[readout]\np0_given_1 = {decay}\n')
        results = [
            qwitlab.measure(witness, profile, state=state, shots=shots, seed=seed, save=False)
            for seed in range(REPEATS)
        ]
    false = sum(result.verdict == "genuine" for result in results)
    lax = sum(result.p_value <= 0.05 for result in results)
    missed = sum(not result.interval[0] <= truth <= result.interval[1] for result in results)
    spread = np.std([result.value for result in results])
    error = np.mean([result.std_error for result in results])
    ratio = f"{error / spread:.3f}" if spread > 1e-12 else "no spread"
    return f"| {name} | {shots:,} | {decay:.0%} | {false} | {lax} | {missed} | {ratio} |"


if __name__ == "__main__":
    print("| Witness | Shots | 1→0 error | genuine | p ≤ 0.05 | Missed | Std. error / spread |")
    cases = product(sys.argv[1:] or ["w4_28", "w4"], (100, 10_000), (0, DECAY))
    for line in Parallel(n_jobs=-1, return_as="generator")(delayed(check)(*c) for c in cases):
        print(line, flush=True)
